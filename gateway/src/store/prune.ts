import type { Instant } from "../core/index.ts";
import type { Database } from "./database.ts";
import { unindexThrough } from "./history-index.ts";

/** Few enough that a report behind it waits only a moment. */
const STEP_ROWS = 500;

/** An event is also taken out of the search index, which costs as much as putting it in. */
const STEP_EVENTS = 250;

/** Rows are added in time order, so the old ones of a table without an index on time are among its first. */
const amongFirst = (table: string): string => `(SELECT rowid, * FROM ${table} ORDER BY rowid LIMIT ${STEP_ROWS})`;

const OLD_ROWS: readonly [table: string, key: string, old: string][] = [
  ["spans", "ended, episode", "spans WHERE ended < ?"],
  ["waited", "quarter, project", "waited WHERE quarter < ?"],
  ["sessions", "rowid", "sessions WHERE live = 0 AND at < ?"],
  ["report_ids", "rowid", `${amongFirst("report_ids")} WHERE at < ?`],
  ["waits", "rowid", `${amongFirst("waits")} WHERE state != 'open' AND at < ?`],
  ["outbox", "rowid", "outbox WHERE state = 'given_up' AND at < ?"],
];

/** Events go in the order they came, which the index relies on. One that came late stays as long as its neighbours. */
function pruneEvents(database: Database, before: Instant): boolean {
  const [last] = database.all<{ id: number | null }>(
    `SELECT coalesce(min(id) FILTER (WHERE at >= ?) - 1, max(id)) AS id
     FROM (SELECT id, at FROM events ORDER BY id LIMIT ${STEP_EVENTS})`,
    before,
  );
  if (!last?.id) return false;
  unindexThrough(database, last.id);
  return database.run("DELETE FROM events WHERE id <= ?", last.id) > 0;
}

/** Deletes some of what is older than `before`. Returns whether there may be more. */
export function pruneStep(database: Database, before: Instant): boolean {
  return (
    pruneEvents(database, before) ||
    OLD_ROWS.some(
      ([table, key, old]) =>
        database.run(`DELETE FROM ${table} WHERE (${key}) IN (SELECT ${key} FROM ${old} LIMIT ${STEP_ROWS})`, before) >
        0,
    )
  );
}
