import { statSync } from "node:fs";
import type { Observation } from "@agentbeacon/contract";
import type { ObservationDraft, TranscriptEvent } from "../agents/adapter.ts";
import { ADAPTERS } from "../agents/adapters.ts";
import { fields } from "../agents/payload.ts";
import { transcriptLines } from "../agents/transcript.ts";
import { type KnownProcess, ProcessTree } from "../os/process-tree.ts";
import { canSee, processes } from "../os/processes.ts";
import type { Watch, WatchedDialog } from "./watches.ts";

/** How long to wait after a process has gone or a transcript shows a turn's end. A hook may still report it, and knows more. */
export const SETTLE_MS = 1500;

/** How long after a Stop the transcript is read, for a sign that the agent goes on after all. */
export const AFTER_STOP_MS = 60_000;

/** Stop hooks start together. Those that still run this much later may yet refuse the stop. */
const SLOW_HOOK_MS = 3000;

/** Agents end a hook that takes longer. */
const LONGEST_HOOK_MS = 10 * 60_000;

type TurnEnd = Extract<TranscriptEvent, { kind: "interrupted" | "turn_failed" | "turn_ended" }>;
type Stop = NonNullable<Watch["stop"]>;

export function unblocked({ actor, call }: WatchedDialog): ObservationDraft {
  return { kind: "unblocked", actor, call };
}

/** The lines written since the last look. Mostly there are none, and then the file is not even opened. */
function newLines(transcript: NonNullable<Watch["transcript"]>): unknown[] {
  if (statSync(transcript.path, { throwIfNoEntry: false })?.size === transcript.offset) return [];
  const { lines, offset } = transcriptLines(transcript.path, transcript.offset);
  transcript.offset = offset;
  return lines;
}

function dialogsOver(
  watch: Watch,
  { kind, toolId }: Extract<TranscriptEvent, { toolId: string }>,
  at: number,
): WatchedDialog[] {
  if (kind === "returned") return watch.dialogs.filter((dialog) => dialog.toolId === toolId);
  watch.asked = [...(watch.asked ?? []).filter((id) => id !== toolId), ...(kind === "asked" ? [toolId] : [])];
  // Which answer belongs to which dialog is unknown, so none is over until all are.
  return watch.asked.length > 0
    ? []
    : watch.dialogs.filter((dialog) => dialog.reason === "permission" && dialog.at <= at);
}

function isTurnEnd(event: TranscriptEvent, attended: boolean | undefined): event is TurnEnd {
  // A headless run's transcript records a signal as an interruption too, but no person knows of it.
  return (
    event.kind === "turn_failed" || event.kind === "turn_ended" || (event.kind === "interrupted" && attended !== false)
  );
}

/** The withheld Stop's own observation, to be sent again. */
function confirmation({ recap }: Watch): ObservationDraft[] {
  const ending = recap.findLast(({ observation }) => observation.kind === "turn_ended" && !observation.actor);
  return ending ? [{ ...ending.observation, confirmed: true }] : [];
}

/**
 * What must be reported ahead of a session's or a run's `end`, which would otherwise be judged by a Stop that another
 * hook has refused, or without one that was only withheld.
 */
export function lastWordOnStop(watch: Watch, { at, agent, sessionId }: Observation): Observation[] {
  return new TranscriptReader(new ProcessTree(processes))
    .lookBack(watch, at)
    .map(({ confirmed: _, ...draft }) => ({ ...draft, at, agent, sessionId }) as Observation);
}

/** Reads one session's transcript, for what its hooks do not say. */
export class TranscriptReader {
  readonly #tree: ProcessTree;
  /** An end of the turn that no hook has confirmed yet. */
  #end?: { event: TurnEnd; at: number; turnAt: number };
  /** When the transcript last showed each of these. They are kept, since a line may be read before its hook's entry. */
  readonly #last = { refusal: 0, hooksDone: 0, turnBegan: 0 };
  #refusalPending = false;
  /** The end of a turn that the transcript shows last, unless the agent has gone on since. */
  #lastEnd?: TurnEnd;
  /** When this reader last reopened a turn after its Stop. */
  #resumedAt?: number;
  #resetsAt?: number;
  /** The Stop that was last checked for slow hooks, and when those were found to have exited. */
  #checked?: { stopAt: number; hooksGoneAt?: number };

  constructor(tree: ProcessTree) {
    this.#tree = tree;
  }

  /** The transcript shows how the turn ended, and that is about to be reported. */
  get isSettling(): boolean {
    return this.#end !== undefined;
  }

  look(watch: Watch, now: number): ObservationDraft[] {
    const { transcript, turnAt } = watch;
    const stop = watch.stop && (watch.stop.withheld || now - watch.stop.at < AFTER_STOP_MS) ? watch.stop : undefined;
    if (this.#end?.turnAt !== turnAt || stop) this.#end = undefined;
    if (!transcript || (turnAt === undefined && !stop)) return [];
    const adapter = ADAPTERS[transcript.agent];
    const drafts = newLines(transcript)
      .map(fields)
      .flatMap((line) => {
        const event = adapter.readTranscriptLine?.(line);
        const writtenAt = Date.parse(String(line.timestamp));
        if (event) this.#note(watch, event, writtenAt);
        // Agents write lazily, so the last turn's end can land after this turn's prompt.
        return !event || stop || turnAt === undefined || writtenAt < turnAt
          ? []
          : this.#inTurn(watch, event, writtenAt, now);
      });
    if (stop) return adapter.logsStopHooks ? this.#afterStop(watch, stop, now) : [];
    // A reopened turn began before the prompt that reports it, and may have ended before it too.
    if (this.#lastEnd && turnAt !== undefined && turnAt === this.#resumedAt)
      this.#end ??= { event: this.#lastEnd, at: now, turnAt };
    if (!this.#end || Math.abs(now - this.#end.at) < SETTLE_MS) return drafts;
    const { event } = this.#end;
    if (event.kind === "turn_failed" && event.limit) event.limit.resetsAt ??= this.#resetsAt;
    const alsoClosed =
      event.kind === "interrupted" && adapter.interruptsSubagents ? watch.dialogs.filter(({ actor }) => actor) : [];
    return [...drafts, ...alsoClosed.map(unblocked), event];
  }

  /** Reads the transcript's tail afresh, for what became of the last Stop by the time that the session ended. */
  lookBack(watch: Watch, endedAt: number): ObservationDraft[] {
    const { transcript, stop } = watch;
    const adapter = transcript && ADAPTERS[transcript.agent];
    if (!stop || !transcript || !adapter?.logsStopHooks) return [];
    for (const line of transcriptLines(transcript.path).lines.map(fields)) {
      const event = adapter.readTranscriptLine?.(line);
      const writtenAt = Date.parse(String(line.timestamp));
      // Later lines belong to a session that was resumed.
      if (event && writtenAt <= endedAt) this.#note(watch, event, writtenAt);
    }
    const resumed = this.#resumption(stop);
    // A turn that began long after the Stop, such as that of `/review`, says nothing about it.
    if (resumed && (this.#last.refusal >= stop.at || this.#last.turnBegan - stop.at < AFTER_STOP_MS))
      return this.#lastEnd ? [resumed, this.#lastEnd] : [resumed];
    return stop.withheld ? confirmation(watch) : [];
  }

  #note({ attended }: Watch, event: TranscriptEvent, at: number): void {
    if (isTurnEnd(event, attended)) this.#lastEnd = event;
    if (["turn_began", "stop_refused", "goes_on"].includes(event.kind)) this.#lastEnd = undefined;
    if (event.kind === "limit_used_up") this.#resetsAt = event.resetsAt;
    if (event.kind === "turn_began") this.#last.turnBegan = at;
    if (event.kind === "turn_ended") this.#last.hooksDone = at;
    if (event.kind === "stop_refused") [this.#last.refusal, this.#refusalPending] = [at, true];
    if (event.kind === "goes_on") this.#refusalPending = false;
    if (event.kind !== "stop_hooks_done") return;
    // A quick hook's refusal can be older than our own hook's start. The line that closes all the hooks never is.
    this.#last[this.#refusalPending ? "refusal" : "hooksDone"] = at;
    this.#refusalPending = false;
  }

  #inTurn(watch: Watch, event: TranscriptEvent, writtenAt: number, now: number): ObservationDraft[] {
    const { attended, turnAt = now } = watch;
    if ("toolId" in event) {
      const over = dialogsOver(watch, event, writtenAt).map(unblocked);
      // With nobody there, a call that returns without its tool having run was refused.
      return attended ? over : event.kind === "returned" ? over.map((draft) => ({ ...draft, refused: true })) : [];
    }
    if (event.kind === "goes_on" || event.kind === "turn_began") this.#end = undefined;
    if (isTurnEnd(event, attended)) this.#end = { event, at: now, turnAt };
    return [];
  }

  /** The prompt that reopens the turn, if the transcript shows that the agent went on after this Stop. */
  #resumption(stop: Stop): ObservationDraft | undefined {
    const resumed = { kind: "prompt", automatic: true, follows: stop.at } as const;
    if (this.#last.refusal >= stop.at) return { ...resumed, withdraws: true };
    return this.#last.turnBegan >= stop.at ? resumed : undefined;
  }

  /** A Stop is not always the end: another hook may refuse it, at once or after its tests have run, or a goal goes on. */
  #afterStop(watch: Watch, stop: Stop, now: number): ObservationDraft[] {
    const resumed = this.#resumption(stop);
    if (resumed) {
      this.#resumedAt = now;
      return [resumed];
    }
    const accepted = this.#last.hooksDone >= stop.at;
    if (!stop.withheld) {
      if (accepted || this.#checked?.stopAt === stop.at || now - stop.at < SLOW_HOOK_MS) return [];
      this.#checked = { stopAt: stop.at };
      // An unattended run shows no result before its exit, so there is nothing to withhold.
      const isShown = !watch.supervisor || watch.attended;
      return isShown && stop.canWait && this.#otherHooks(watch, stop, now).length > 0
        ? [{ kind: "prompt", automatic: true, follows: stop.at, withdraws: true, undecided: true }]
        : [];
    }
    if (this.#checked?.stopAt !== stop.at) this.#checked = { stopAt: stop.at };
    if (!accepted && this.#otherHooks(watch, stop, now).length === 0) this.#checked.hooksGoneAt ??= now;
    const isOver = accepted || now - (this.#checked.hooksGoneAt ?? now) >= SETTLE_MS || now - stop.at > LONGEST_HOOK_MS;
    return isOver ? confirmation(watch) : [];
  }

  /** The agent's children that began along with our Stop hook. */
  #otherHooks({ process: agent }: Watch, stop: Stop, now: number): KnownProcess[] {
    if (!agent || !canSee(agent)) return [];
    const began = (child: KnownProcess): boolean =>
      child.parent === agent.pid && Math.abs(child.startedAt() - stop.at) < SETTLE_MS;
    return this.#tree.beneath(agent.pid, now, (all) => all.filter(began));
  }
}
