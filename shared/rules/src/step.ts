import {
  type Alert,
  type AlertType,
  cutText,
  type HistoryEvent,
  LIMITS,
  type Outcome,
  type Reason,
} from "@agentbeacon/contract";
import type { Facts, Instant, News, OpenWait, Shown } from "./facts.ts";
import type { Mute } from "./mutes.ts";

/** The settings that rules read. Durations are milliseconds. */
export interface Rules {
  notify: Readonly<Record<AlertType, boolean>>;
  hold: number;
  deskWindow: number;
  remindAfter: number;
  defaultDeadline: number;
  runDeadline: number;
  staleAfter: number;
  keepCompleted: number;
  keepAcknowledged: number;
  keepStale: number;
  /** A last message that ends in a question needs the person. */
  questions: boolean;
}

export const MINUTE = 60_000;

export const DEFAULT_RULES: Rules = {
  notify: { needs_attention: true, failed: true, completed: true, stale: true, working: false, waiting: false },
  hold: 10_000,
  deskWindow: 2 * MINUTE,
  remindAfter: 10 * MINUTE,
  defaultDeadline: 30 * MINUTE,
  runDeadline: 120 * MINUTE,
  staleAfter: 20 * MINUTE,
  keepCompleted: 120 * MINUTE,
  keepAcknowledged: 15 * MINUTE,
  keepStale: 120 * MINUTE,
  questions: true,
};

/** Everything outside a session that its rules may know. */
export interface Context {
  rules: Rules;
  now: Instant;
  /** What the wall clock says, which is what ISO deadlines are written in. A little behind `now` after a small step back. */
  wallNow: number;
  quiet: boolean;
  /** It may include some that have ended. */
  mutes?: readonly Mute[];
  /** The last sign of the person, on any machine. */
  presentAt: Instant | null;
  /** The gateway's start, or its clock's last step. */
  awakeSince: Instant;
  /** No session goes stale before this time: the gateway was away, so silence until then says nothing of the agents. */
  listeningFrom: Instant;
  lastEpisode: number;
  /** Unguessable, and never the same twice. */
  newId(): string;
}

/** What it takes to tell when something falls due. */
export type Timing = Pick<Context, "rules" | "awakeSince" | "listeningFrom">;

export type HistoryRow = Pick<
  HistoryEvent,
  "type" | "action" | "status" | "reason" | "episode" | "message" | "ref" | "detail"
> & {
  at: Instant;
};

/** A wait's handle, and whether it can still be resolved: `open` in time, `expired` late, `spent` not at all. */
export interface HandleState {
  handle: string;
  id: string;
  next: string | null;
  state: "open" | "expired" | "spent";
}

/** An alert, with the serial of the news that it tells. */
export interface RaisedAlert {
  alert: Alert;
  serial: number | null;
}

/** The working state while one input is applied: a copy of the facts, and the effects gathered so far. */
export interface Step {
  context: Context;
  facts: Facts;
  /** When the input happened: before `now`, if it sat in a spool. */
  at: Instant;
  /** The input came from the session, and not from a timer or the person. */
  heard: boolean;
  /** The session has ended, so nothing can overtake its alert and it need not be held. */
  final: boolean;
  /** A courier sends this a second time, because the gateway has forgotten it. */
  resent: boolean;
  lastEpisode: number;
  presentAt: Instant | null;
  /** Fields that a row leaves out are filled in from the session's episode, once its status is known. */
  history: (Pick<HistoryRow, "type" | "action"> & Partial<HistoryRow>)[];
  alerts: RaisedAlert[];
  handles: HandleState[];
  /** For the answer to a report. */
  wait: OpenWait | null;
  note: string | null;
}

export function episodeOf({
  status,
  reason,
  episode,
  message,
}: Shown): Pick<HistoryRow, "status" | "reason" | "episode" | "message"> {
  return { status, reason, episode, message };
}

export interface NewsDraft {
  status: Outcome;
  reason?: Reason;
  message?: string | null;
  inferred?: boolean;
  next?: string | null;
  limit?: News["limit"];
  atDialog?: boolean;
}

export function createNews(step: Step, { status, reason, message, inferred, next, limit, atDialog }: NewsDraft): News {
  return {
    serial: ++step.facts.serial,
    status,
    reason: reason ?? null,
    message: message ? cutText(message, LIMITS.messageChars) : null,
    inferred: inferred ?? false,
    told: false,
    ...(next && { next }),
    ...(limit && { limit }),
    ...(atDialog && { atDialog }),
  };
}

/**
 * Returns `current` if it says the same as the draft, so that a repeat begins no new episode. Otherwise creates news.
 */
export function repeatOrCreateNews(step: Step, current: News | null, draft: NewsDraft): News {
  const same =
    current?.status === draft.status &&
    current.reason === (draft.reason ?? null) &&
    current.message === (draft.message ?? null);
  return same ? current : createNews(step, draft);
}

export function seePerson(step: Step): void {
  step.presentAt = Math.max(step.presentAt ?? 0, step.at);
}

export function sentences(...parts: (string | null | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n");
}
