// How one agent is answered. An agent that has no Answerer is shown without buttons.
import type { Answer } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Fields } from "../agents/payload.ts";
import type { Watch } from "../courier/watches.ts";
import type { HookMemory } from "../hook/memory.ts";
import type { Spool } from "../paths.ts";
import type { AskDraft } from "./content.ts";

/** A hook that has just reported a dialog. */
export interface DialogHook {
  home: string;
  payload: Fields;
  env: Environment;
  at: number;
  /** False under `run --ask`, where no dialog is on any screen. */
  attended: boolean;
  agentPid?: number;
  memoryOf(name: string): HookMemory;
}

/** An ask that the hook holds by not exiting. */
export interface HookAsk {
  draft: AskDraft;
  /** What the hook prints, as JSON. */
  output(answer: Answer): unknown;
  /** Asked often, and right before an answer is printed: whether the agent's own files show that the dialog is over. */
  isOver?(): boolean;
  /** The file by which the courier sees whether the agent took the answer. Without one, printing it counts. */
  screenFile?: string;
}

export interface Surroundings {
  spool: Spool;
  sendText(watch: Watch): boolean;
  warn(problem: unknown): void;
}

/** The courier's part for one agent, while answering is on. */
export interface CourierAnswerer {
  /** Called whenever the courier wakes, with the agent's sessions. It may hold asks for their dialogs. */
  follow?(watches: Watch[]): void;
  /** Whether a reply could reach this session, whose turn has ended. It is asked often, so it must be cheap. */
  takesReply(watch: Watch): boolean;
  /** Resolves once the agent has the text. */
  reply(watch: Watch, text: string): Promise<void>;
  stop?(): void;
}
