import type { AlertType, Lane, LanesPage, LanesQuery } from "@agentbeacon/contract";
import type { Facts, HistoryRow, Instant } from "#rules";
import type { Database } from "./database.ts";
import { saveWaited } from "./waited.ts";

const DAY = 86_400_000;

/** A clock that jumps by decades must not write a row for each day of them. */
const LONGEST_SPAN = 90 * DAY;

const PAGE_SPANS = 1500;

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

function closeSpan(database: Database, { key, project }: Facts, span: OpenSpan, at: Instant): void {
  const ended = Math.max(at, span.began);
  let began = Math.max(span.began, ended - LONGEST_SPAN);
  if (span.asks) saveWaited(database, project, began, ended);
  // Cut the span at each midnight UTC. Every piece then ends within its own day, so the primary key, which begins with
  // `ended`, finds all of a day's spans.
  while (began < ended) {
    const cut = Math.min(ended, (Math.floor(began / DAY) + 1) * DAY);
    database.run("INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?, ?)", cut, span.episode, began, key, span.type);
    began = cut;
  }
}

/**
 * Stores a span for each episode that these history rows end. An episode that is still open is read from the board
 * instead.
 */
export function saveSpans(database: Database, before: Facts, history: HistoryRow[]): void {
  let open = openSpanOf(before);
  for (const row of history) {
    const { type, action, at } = row;
    if (type !== "status" && type !== "left") continue;
    if (open) closeSpan(database, before, open, at);
    open = type === "status" ? opening(row, at, action === "stale") : null;
  }
}

type Row = [ended: number, episode: number, began: number, key: string, type: AlertType];
type Label = Omit<Lane, "spans">;

/** Reads rows as one JSON text, which libsql hands over far faster than many rows. */
function readJson<T>(database: Database, row: string, from: string, ...values: (string | number)[]): T[] {
  const [all] = database.all<{ list: string }>(`SELECT json_group_array(${row}) AS list FROM ${from}`, ...values);
  return JSON.parse(all?.list ?? "[]");
}

export function readLanes(database: Database, query: LanesQuery, live: Facts[], now: Instant): LanesPage {
  const [since, until] = [Date.parse(query.since), Date.parse(query.until)];
  const cursor = query.before?.split("-").map(Number) ?? [Math.ceil(until / DAY) * DAY + 1, 0];
  const rows = readJson<Row>(
    database,
    "json_array(ended, episode, began, key, type)",
    `(SELECT * FROM spans WHERE (ended, episode) < (?, ?) AND ended > ? AND began < ?
      ORDER BY ended DESC, episode DESC LIMIT ${PAGE_SPANS})`,
    ...cursor,
    since,
    until,
  );
  const next = rows.length === PAGE_SPANS ? (rows.at(-1)?.slice(0, 2).join("-") ?? null) : null;

  const stored = readJson<Label>(
    database,
    `json_object('key', key, ${["machine", "agent", "project", "task"].map((name) => `'${name}', facts ->> '${name}'`).join(", ")})`,
    "sessions WHERE key IN (SELECT value FROM json_each(?))",
    JSON.stringify([...new Set(rows.map(([, , , key]) => key))]),
  );
  const lanes = new Map<string, Lane>(stored.map((label) => [label.key, { ...label, spans: [] }]));
  for (const facts of query.before ? [] : live) {
    const { key, machine, agent, project, task } = facts;
    const open = openSpanOf(facts);
    if (!open || open.began >= until || now < since) continue;
    lanes.set(key, { key, machine, agent, project, task, spans: [] });
    rows.unshift([now, open.episode, open.began, key, open.type]);
  }
  for (const [ended, , began, key, type] of rows) {
    lanes.get(key)?.spans.push([Math.max(began, since), Math.min(ended, until), type]);
  }
  return { lanes: [...lanes.values()], next };
}
