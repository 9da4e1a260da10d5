import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { DialogHook, HookAsk } from "../answering/answerer.ts";
import type { HookMemory } from "../hook/memory.ts";
import type { CourierHints } from "../spool/entry.ts";
import type { NameSource } from "./names.ts";
import type { Fields } from "./payload.ts";
import type { UsageLimit } from "./usage-limit.ts";

type Without<T, Key extends PropertyKey> = T extends unknown ? Omit<T, Key> : never;

/** An observation before the time, agent and session id are added, and before its texts are cut and masked. */
export type ObservationDraft = Without<Observation, "at" | "agent" | "sessionId"> &
  Pick<CourierHints, "command" | "commands" | "toolId" | "undecided" | "confirmed" | "named"> & {
    /** Why the agent wants a permission, in its own words. */
    explanation?: string;
  };

export interface Hook {
  /** The event's name, from the command line or the payload, with its first letter in capitals. */
  event: string;
  payload: Fields;
  at: number;
  env: Environment;
  memoryOf(sessionId: string): HookMemory;
  isEndless(command: string): boolean;
}

/** What one hook says about one session. */
export interface Reading {
  sessionId: string;
  drafts: ObservationDraft[];
  actor?: string;
  cwd?: string;
  /** The folder that names the project when it is no Git repository. */
  root?: string;
  transcript?: string;
  /** Whether a person is at the agent, if the agent says so. Otherwise it is inferred from the agent's process. */
  attended?: boolean;
  /** The arguments, when the status tool is about to be called. */
  statusCall?: Fields;
  /** The agent runs this session for its own housekeeping, and nobody waits for it. */
  housekeeping?: boolean;
}

/**
 * What a line of a transcript shows: how the turn stopped, that it goes on after all, that a tool call has
 * returned, or that a dialog opened or closed.
 */
export type TranscriptEvent =
  | { kind: "interrupted" }
  | { kind: "turn_failed"; message?: string; limit?: UsageLimit }
  | { kind: "turn_ended"; message?: string; closing?: string }
  | { kind: "goes_on" | "turn_began" }
  /** Another hook has refused a Stop, or all the hooks of a Stop have returned. */
  | { kind: "stop_refused" | "stop_hooks_done" }
  | { kind: "limit_used_up"; resetsAt: number }
  | { kind: "returned" | "asked" | "answered"; toolId: string };

/** Translates one agent's payloads. What they mean for the session is for the gateway to decide. */
export interface Adapter {
  /** Throws when the payload names no session. */
  read(hook: Hook): Reading[];
  /** Matches the agent's executable or script. */
  program: RegExp;
  /** Matches a command-line argument that runs the agent unattended. */
  headless: RegExp;
  /** Matches the command line of a process that runs sessions for other terminals than its own. */
  server?: RegExp;
  /** If a terminal with this title shows that session: whether the title also says that a dialog is open. */
  readTerminalTitle?(title: string, sessionId: string, transcript: string): { asks: boolean } | undefined;
  names?: NameSource;
  /** The command that reopens a session, in the folder where it began. */
  resume?(sessionId: string): string[];
  /** The variable in which the agent gives its pid. */
  pidVariable?: string;
  /** Whether a person is at the agent, where its process does not tell. */
  attendedBy?(transcript: string | undefined): boolean | undefined;
  /** What the hook prints to give the status tool these arguments. */
  rewrite?(input: Fields): unknown;
  readTranscriptLine?(line: Fields): TranscriptEvent | undefined;
  /** While answering is on: the ask that this hook can hold by waiting, without hiding or delaying its dialog. */
  askByHook?(hook: DialogHook): HookAsk | undefined;
  /** By a `HookAsk`'s `screenFile`: whether the dialog that was on the screen at `time` still is. */
  showsDialog?(screenFile: string, time: number): boolean;
  /** In an attended session, the courier holds the asks for its dialogs. */
  asksByCourier?: boolean;
  /** The agent reports a dialog's answer itself, so an approved command is never mistaken for a waiting one. */
  reportsAnswers?: boolean;
  /** Its transcript shows whether the other hooks have accepted a Stop. */
  logsStopHooks?: boolean;
  /** An interruption of the main agent also closes its subagents' dialogs. */
  interruptsSubagents?: boolean;
  /** Matches the command line of a child that runs the agent's hooks for it, and lacks its flags. */
  hookHost?: RegExp;
  /**
   * The agent has no hook for a session's end, so an exit between turns counts as the person closing it, not as a
   * crash.
   */
  leavesSilently?: boolean;
  /** The name that it gives its MCP client. */
  mcpClient?: string;
  /** Its hooks cannot put the session's id into a call of the status tool, so an id in one is the model's invention. */
  cannotNameSession?: boolean;
  /** For an agent that also runs the hooks installed for Claude Code: whether this call of one comes from it. */
  callsClaudeHook?(payload: Fields, env: Environment): boolean;
}
