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
  /** The agent is waiting for the person. After an interruption it is not: they are there, and stopped it. */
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
  // Cut at midnight, no span of a day ends long after it, and the one key finds them all.
  while (began < ended) {
    const cut = Math.min(ended, (Math.floor(began / DAY) + 1) * DAY);
    database.run("INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?, ?)", cut, span.episode, began, key, span.type);
    began = cut;
  }
}

/** Stores the episodes that these history end. Those still open are on the board. */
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

/** libsql takes far longer to hand over many rows than one text. */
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
