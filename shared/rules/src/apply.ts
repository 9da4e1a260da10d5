import type { Declaration, Observation, ReportAnswer, Resolution, Session } from "@agentbeacon/contract";
import { announceSilentMachine, endMute, takeBackAlert } from "./alerts.ts";
import { type AskChange, changeAsk, settleAsks } from "./asks.ts";
import { declare, isOutOfOrder, recordReport } from "./declarations.ts";
import { publicWait, sessionOf } from "./derive.ts";
import { acknowledge, leave, settle } from "./episodes.ts";
import { copyFacts, type Facts, type Instant, MAIN, type OpenWait } from "./facts.ts";
import { mutedUntil } from "./mutes.ts";
import { observe } from "./observations.ts";
import { trackRunDeadline } from "./runs.ts";
import { resumeWithMachine } from "./silence.ts";
import { type Context, episodeOf, type HandleState, type HistoryRow, type RaisedAlert, type Step } from "./step.ts";
import { passTime } from "./timers.ts";
import { resolveWait } from "./waits.ts";

export type Input =
  /** `reportedAt` is the report's own `at`, on its sender's clock. */
  | { kind: "report"; declaration: Declaration; reportedAt?: number }
  /** `at` is when it happened, on the gateway's clock. */
  | { kind: "observation"; observation: Observation; at: Instant }
  | { kind: "resolve"; wait: HandleState; resolution: Resolution }
  | { kind: "ack"; episode?: number }
  | ({ kind: "ask" } & AskChange)
  /** Time has passed, or the mutes have changed. */
  | { kind: "time" }
  /**
   * The session's machine stopped sending heartbeats. One of its sessions gets `announce`, the number of unattended
   * sessions there, and alerts for all.
   */
  | { kind: "machine_silent"; announce?: number }
  | { kind: "machine_back"; awayMs: number }
  | { kind: "given_up"; episode: number }
  | { kind: "alert_muted"; serial: number | null }
  | { kind: "evict" };

export interface Effects {
  facts: Facts;
  /** Null until there has been something to show. */
  session: Session | null;
  onBoard: boolean;
  history: HistoryRow[];
  alerts: RaisedAlert[];
  handles: HandleState[];
  lastEpisode: number;
  presentAt: Instant | null;
  wait: OpenWait | null;
  note: string | null;
}

function hear(step: Step): void {
  step.heard = true;
  // Use the arrival time. With the event's own time, a session would look stale in the middle of a long backlog.
  step.facts.heardAt = step.context.now;
  step.facts.stale = null;
  step.facts.lostWithMachine = undefined;
}

function applyInput(step: Step, input: Input): void {
  const { facts, context } = step;
  switch (input.kind) {
    case "report":
      if (input.reportedAt !== undefined && isOutOfOrder(facts, input.reportedAt, context.wallNow)) {
        recordReport(step, "late", input.declaration);
        step.note = "A newer report came first, so this one went only into history.";
        break;
      }
      hear(step);
      facts.reportedAt = input.reportedAt ?? facts.reportedAt;
      if (!input.declaration.subagent) facts.directAt = context.now;
      declare(step, input.declaration, input.declaration.subagent ?? MAIN);
      break;
    case "observation":
      // A session that left the board while its machine slept got no `machine_back` input, so resume it here.
      resumeWithMachine(step, context.now - facts.heardAt);
      hear(step);
      observe(step, input.observation, facts.directAt !== null && step.at < facts.directAt);
      break;
    case "resolve":
      hear(step);
      resolveWait(step, input.wait, input.resolution);
      break;
    case "ack":
      acknowledge(step, input.episode);
      break;
    case "ask":
      changeAsk(step, input);
      break;
    case "time":
      passTime(step);
      break;
    case "machine_silent":
      facts.stale = "machine";
      facts.lostWithMachine = true;
      settle(step);
      if (input.announce) announceSilentMachine(step, input.announce);
      break;
    case "machine_back":
      resumeWithMachine(step, input.awayMs);
      break;
    case "given_up":
      if (facts.shown?.episode === input.episode) facts.shown.givenUp = true;
      break;
    case "alert_muted":
      takeBackAlert(step, input.serial);
      break;
    case "evict":
      leave(step, "evicted");
      break;
  }
}

function declarationOf(input: Input): Declaration | null {
  if (input.kind === "report") return input.declaration;
  return input.kind === "observation" && input.observation.kind === "declared" ? input.observation.declaration : null;
}

/** The session as the board shows it, or showed it last. */
export function viewOf(facts: Facts): Session | null {
  return facts.shown && sessionOf(facts, facts.shown);
}

export function waitAnswer(wait: OpenWait | null | undefined): Pick<ReportAnswer, "wait"> {
  return wait?.handle ? { wait: { ...publicWait(wait), handle: wait.handle } } : {};
}

/**
 * Applies one input to a session: every input goes through here. It does not change `before`, and reads only its
 * arguments.
 */
export function apply(before: Facts, input: Input, context: Context): Effects {
  const facts = copyFacts(before);
  const step: Step = {
    context,
    facts,
    at: input.kind === "observation" ? Math.min(input.at, context.now) : context.now,
    heard: false,
    final: false,
    resent: input.kind === "observation" && input.observation.resent === true,
    lastEpisode: context.lastEpisode,
    presentAt: context.presentAt,
    history: [],
    alerts: [],
    handles: [],
    wait: null,
    note: null,
  };
  applyInput(step, input);
  trackRunDeadline(step);
  settle(step);
  settleAsks(step);
  facts.mutedUntil = mutedUntil(context.mutes ?? [], facts, context.now);
  if ((before.mutedUntil || input.kind === "alert_muted") && !facts.mutedUntil) endMute(step);

  const { shown } = facts;
  const history: HistoryRow[] = [];
  if (shown) {
    const declaration = declarationOf(input);
    if (declaration && !step.history.some(({ type }) => type === "status" || type === "report")) {
      recordReport(step, shown.message === before.shown?.message ? "repeated" : "updated", declaration);
    }
    if (step.heard && (declaration || JSON.stringify(viewOf(before)) !== JSON.stringify(viewOf(facts)))) {
      const onlyHistory = step.history.some(({ type, action }) => type === "report" && action === "late");
      if (!onlyHistory) shown.updatedAt = Math.max(shown.updatedAt, step.at);
    }
    const current = { ...episodeOf(shown), at: context.now, ref: null, detail: null };
    history.push(...step.history.map((row) => ({ ...current, ...row })));
  }
  const { alerts, handles, lastEpisode, presentAt, wait, note } = step;
  return {
    facts,
    session: viewOf(facts),
    onBoard: shown?.left === false,
    history,
    alerts,
    handles,
    lastEpisode,
    presentAt,
    wait,
    note,
  };
}
