import type { AlertType } from "@agentbeacon/contract";
import { deriveStatus, type Effects, type Facts, type HistoryRow, type Instant } from "#rules";
import type { Database } from "./database.ts";
import { moveWaitedEnd, saveWaited } from "./waited.ts";

export const DAY = 86_400_000;

/** A clock that jumps by decades must not write a row for each day of them. */
const LONGEST_SPAN = 90 * DAY;

/** An episode that is not over. */
export interface OpenSpan {
  episode: number;
  began: Instant;
  type: AlertType;
  /** The agent is waiting for the person. An interruption does not count: the person is there, and stopped it. */
  asks: boolean;
}

function opening(
  { episode, status, reason }: Pick<HistoryRow, "episode" | "status" | "reason">,
  began: Instant,
  stale: boolean,
): OpenSpan {
  const asks = status === "needs_attention" && reason !== "interrupted";
  return { episode, began, type: stale ? "stale" : status, asks };
}

export function openSpanOf({ shown }: Facts): OpenSpan | null {
  return shown && !shown.left ? opening(shown, shown.beganAt, shown.stale) : null;
}

/**
 * Stores a span cut at each midnight UTC. Every piece then ends within its own day, so the primary key, which begins
 * with `ended`, finds all of a day's spans.
 */
function savePieces(database: Database, key: string, span: OpenSpan, ended: Instant): void {
  for (let began = Math.max(span.began, ended - LONGEST_SPAN); began < ended; ) {
    const cut = Math.min(ended, (Math.floor(began / DAY) + 1) * DAY);
    database.run("INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?, ?)", cut, span.episode, began, key, span.type);
    began = cut;
  }
}

function closeSpan(database: Database, { key, project }: Facts, span: OpenSpan, at: Instant): void {
  const ended = Math.max(at, span.began);
  if (span.asks) saveWaited(database, project, Math.max(span.began, ended - LONGEST_SPAN), ended);
  savePieces(database, key, span, ended);
}

/** Whether the question that the session showed last is unanswered, on the board or off it. */
function stillAsks(facts: Facts): boolean {
  const news = facts.shown?.status === "needs_attention" && !facts.helper && deriveStatus(facts)?.news;
  return Boolean(news && news.serial === facts.shown?.serial && news.reason !== "interrupted");
}

/**
 * An episode is stored as ending when its session leaves the board, and the session's next word may show that this was
 * wrong. A backlog can tell that it went on earlier. And a question lasts until it is answered, which may be long after
 * it was acknowledged.
 */
function correctLastSpan(database: Database, before: Facts, { facts, history }: Effects, inputAt: Instant): void {
  const { shown, key, project } = before;
  if (!shown?.left) return;
  const asked = stillAsks(before);
  const next = history.find(({ type }) => type === "status");
  if (!next && (!asked || stillAsks(facts))) return;

  const span = opening(shown, shown.beganAt, shown.stale);
  const ended = Math.max(next?.at ?? inputAt, span.began);
  const pieces = "FROM spans WHERE ended > ? AND episode = ?";
  const [stored] = database.all<{ ended: Instant | null }>(
    `SELECT max(ended) AS ended ${pieces}`,
    asked ? span.began : ended,
    span.episode,
  );
  if (!asked && !stored?.ended) return;
  if (span.asks) moveWaitedEnd(database, project, stored?.ended ?? span.began, ended);
  database.run(`DELETE ${pieces}`, span.began, span.episode);
  savePieces(database, key, span, ended);
}

/**
 * Stores a span for each episode that an input has ended. An episode that is still open is read from the board instead.
 * `inputAt` is when the input happened.
 */
export function saveSpans(database: Database, before: Facts, effects: Effects, inputAt: Instant): void {
  correctLastSpan(database, before, effects, inputAt);
  let open = openSpanOf(before);
  for (const row of effects.history) {
    const { type, action, at } = row;
    if (type !== "status" && type !== "left") continue;
    if (open) closeSpan(database, before, open, at);
    open = type === "status" ? opening(row, at, action === "stale") : null;
  }
}
