import { statSync } from "node:fs";
import { type Agent, messageOf, type Observation, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Adapter, ObservationDraft, Reading } from "../agents/adapter.ts";
import { type Fields, fields, text } from "../agents/payload.ts";
import { whereaboutsOf } from "../agents/resume.ts";
import { seemsRunning } from "../os/processes.ts";
import { type Project, projectOf } from "../os/project.ts";
import { isIgnoredCommand, isIgnoredFolder } from "../privacy/ignored.ts";
import { maskedCommand, shorten } from "../privacy/outgoing.ts";
import { readSupervision } from "../run/supervision.ts";
import type { ReporterSettings } from "../settings.ts";
import type { Submission } from "../spool/submit.ts";
import { type AgentProcess, givenPid } from "./agent-process.ts";
import { isEndless } from "./endless.ts";
import { type CallsOf, isHelper, noteToolCalls } from "./helper-sessions.ts";
import type { HookMemory } from "./memory.ts";
import { tamed } from "./salvage.ts";

/** One hook event, and all that it takes to read it. */
export interface HookCall {
  agent: Agent;
  adapter: Adapter;
  event?: string;
  payload: Fields;
  at: number;
  env: Environment;
  memoryOf(name: string): HookMemory;
  findAgentProcess(): AgentProcess;
  /** The open tool calls of any agent on this machine, by its pid. */
  callsOf: CallsOf;
  settings(): Pick<ReporterSettings, "endlessCommands" | "ignoredFolders">;
  /** Logs an error that loses only a detail, after which the hook still reports. */
  warn(error: unknown): void;
}

export interface HookResult {
  submissions: Submission[];
  /** The status tool's arguments, with the caller's identity in them. */
  statusCall?: Fields;
}

const COMMAND_CHARS = 600;
const EXPLANATION_CHARS = 300;
const MAY_BE_RUNNING = "\nIf you have approved this, it may be running.";
const MOST_COMMANDS = 20;
/** The observations that carry a session's folder. Those of tool calls are too many for that. */
const SAYS_WHERE = ["prompt", "blocked", "turn_ended", "turn_failed"];
const INSTANT_TOOLS = /^(?:(?:Multi|Notebook)?Edit|Write|Read)\b/;

/**
 * The agent's process, remembered for the session under the key `origin`, because on macOS finding it means running
 * `ps`.
 */
function agentProcessOf(call: HookCall, reading: Reading): AgentProcess {
  const memory = call.memoryOf(`origin ${reading.sessionId}`);
  const known = memory.get("origin") as AgentProcess | undefined;
  const prompted = reading.drafts.some(({ kind }) => kind === "prompt");
  const given = givenPid(call.adapter, call.env);
  // A session can be resumed in another process while the first still runs.
  const moved = given !== undefined && given !== known?.process?.pid && prompted;
  if (known && !moved && (known.process ? seemsRunning(known.process) : !prompted)) return known;
  const found = call.findAgentProcess();
  // The folder is judged once, so that a session which moves into an ignored one does not fall silent in mid-turn.
  const ignored =
    isIgnoredCommand(call.env) ||
    (known?.ignored ?? isIgnoredFolder(reading.root ?? reading.cwd, call.settings().ignoredFolders));
  const agentProcess = { ...found, ignored, attended: found.attended ?? call.adapter.attendedBy?.(reading.transcript) };
  memory.clear();
  memory.set("origin", agentProcess);
  return agentProcess;
}

/**
 * The dialog's message. Most agents fire no hook on approval, so unless the courier can see the command start, the
 * message adds that it may already be running.
 */
function dialogText(
  draft: Extract<ObservationDraft, { kind: "blocked" }>,
  adapter: Adapter,
  { process, attended }: AgentProcess,
): string | undefined {
  const { reason, message, command, explanation } = draft;
  if (reason !== "permission" || !message) return message;
  const asked = message.length > COMMAND_CHARS ? shorten(message, COMMAND_CHARS) : message;
  const quoted = explanation ? `${asked}\nIt says: ${shorten(explanation, EXPLANATION_CHARS)}` : asked;
  const startShows = adapter.reportsAnswers || INSTANT_TOOLS.test(message) || (command && process);
  return startShows || attended === false ? quoted : quoted + MAY_BE_RUNNING;
}

function submissionsOf(call: HookCall, reading: Reading): Submission[] {
  const { agent, adapter, at } = call;
  const { sessionId, actor, cwd, root, transcript: path, drafts } = reading;
  const detail = <T>(find: () => T): T | undefined => {
    try {
      return find();
    } catch (error) {
      return void call.warn(error);
    }
  };
  const agentProcess = detail(() => agentProcessOf(call, reading));
  const attended = reading.attended ?? agentProcess?.attended;
  const project: Project | undefined = cwd ? detail(() => projectOf(cwd, root)) : undefined;
  if (drafts.some(({ kind }) => kind === "ended")) {
    for (const name of [sessionId, `origin ${sessionId}`]) call.memoryOf(name).clear();
  }
  const pid = agentProcess?.process?.pid;
  if (pid) noteToolCalls(call.callsOf(pid), reading, at);
  const helper = agentProcess && !attended ? isHelper(agentProcess, drafts, call.callsOf) : undefined;
  const run = readSupervision(call.env);
  const underRun = run?.journal !== undefined && run.endedAt === undefined;
  // Under a run every hook speaks for the run's session, so a helper's result would pass for the run's.
  const isUnreported = agentProcess?.ignored ?? isIgnoredCommand(call.env);
  if (reading.housekeeping || (underRun ? helper || (isUnreported && !run.ignored) : isUnreported)) return [];

  return drafts.map((draft) => {
    const { command, commands = {}, toolId, explanation: _, ...own } = draft;
    const running = Object.entries(commands)
      .slice(0, MOST_COMMANDS)
      .map(([id, each]) => [id, maskedCommand(each)]);
    const message = draft.kind === "blocked" && { message: dialogText(draft, adapter, { ...agentProcess, attended }) };
    const transcript =
      (draft.kind === "prompt" || draft.kind === "turn_ended") && path && adapter.readTranscriptLine
        ? detail(() => ({ agent, path, sessionId, offset: statSync(path, { throwIfNoEntry: false })?.size ?? 0 }))
        : undefined;
    const folder = !actor && SAYS_WHERE.includes(draft.kind) && (root ?? cwd);
    const place = folder && detail(() => whereaboutsOf(folder, adapter, sessionId));
    return {
      observation: {
        ...own,
        ...message,
        ...project,
        ...place,
        at,
        agent,
        sessionId,
        actor,
        attended,
        helper,
      } as Observation,
      leads: {
        process: agentProcess?.process,
        transcript,
        command: command && maskedCommand(command),
        toolId,
        commands: running.length > 0 ? Object.fromEntries(running) : undefined,
      },
    };
  });
}

/**
 * The identity to put into a call of the status tool. Under `run` it is the run's: a call over HTTP bypasses the spool,
 * and must still reach the run's session.
 */
function identityOf({ agent, env }: HookCall, { sessionId }: Reading): { agent: string; sessionId: string } {
  const run = readSupervision(env);
  return run && !run.tapped && !run.endedAt ? { agent: run.agent, sessionId: run.sessionId } : { agent, sessionId };
}

function readingsOf(call: HookCall, event: string): Reading[] {
  const { adapter, env, memoryOf } = call;
  const endless = (command: string): boolean => isEndless(command, call.settings().endlessCommands);
  const read = (payload: Fields): Reading[] =>
    adapter.read({ event, payload, at: call.at, env, memoryOf, isEndless: endless });
  try {
    return read(call.payload);
  } catch (error) {
    if (error instanceof UserError) throw error;
    // A tool's input can have any shape. If reading it throws, read a simplified copy, so that a dialog is still
    // reported.
    call.warn(`the payload has a shape that cannot be read whole (${messageOf(error)}), so it is read in part.`);
    return read(fields(tamed(call.payload)));
  }
}

/** Whether the hooks have found that this session is not to be reported. */
export function isIgnoredSession(memoryOf: HookCall["memoryOf"], sessionId: string): boolean {
  return (memoryOf(`origin ${sessionId}`).get("origin") as AgentProcess | undefined)?.ignored === true;
}

/** Turns a hook's payload into observations. The command's hook and OpenCode's plugin both come through here. */
export function readHook(call: HookCall): HookResult {
  const { payload } = call;
  const name = text(call.event, payload.hook_event_name, payload.hookName) ?? "";
  const event = name.charAt(0).toUpperCase() + name.slice(1);
  const readings = readingsOf(call, event);
  const caller = readings.find(({ statusCall }) => statusCall);
  return {
    submissions: readings.flatMap((reading) => (reading.drafts.length > 0 ? submissionsOf(call, reading) : [])),
    statusCall: caller && { ...caller.statusCall, ...identityOf(call, caller), subagent: caller.actor },
  };
}
