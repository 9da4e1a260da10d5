import type { Instant } from "#rules";
import type { Database } from "./database.ts";
import { unindexThrough } from "./history-index.ts";

/** The rows that one step deletes: few enough that a report behind it waits only a moment. */
const STEP_ROWS = 500;

/**
 * A step deletes fewer events than other rows: each is also taken out of the search index, which costs as much as
 * putting it in.
 */
const STEP_EVENTS = 250;

/** Rows are added in time order, so the old ones of a table without an index on time are among its first. */
const amongFirst = (table: string): string =>
  `(SELECT rowid, * FROM ${table} WHERE at <= ?2 ORDER BY rowid LIMIT ${STEP_ROWS})`;

const OLD_ROWS: readonly [table: string, key: string, old: string][] = [
  ["spans", "ended, episode", "spans WHERE ended < ?1"],
  ["waited", "quarter, project", "waited WHERE quarter < ?1"],
  ["sessions", "rowid", "sessions WHERE live = 0 AND at < ?1"],
  ["report_ids", "rowid", `${amongFirst("report_ids")} WHERE at < ?1`],
  ["waits", "rowid", `${amongFirst("waits")} WHERE state != 'open' AND at < ?1`],
  ["outbox", "rowid", "outbox WHERE state = 'given_up' AND at < ?1"],
];

/**
 * Events are deleted in the order in which they arrived, which the search index relies on. So a late or misdated one
 * stays as long as its neighbours.
 */
function pruneEvents(database: Database, before: Instant, misdatedAfter: Instant): boolean {
  const [last] = database.all<{ id: number | null }>(
    `WITH first AS (SELECT id, at FROM events WHERE at <= ?2 ORDER BY id LIMIT ${STEP_EVENTS})
     SELECT min(max(id), (SELECT min(id) FROM events) + ${STEP_EVENTS - 1}) AS id FROM first
     WHERE id < (SELECT coalesce(min(id), 1e18) FROM first WHERE at >= ?1)`,
    before,
    misdatedAfter,
  );
  if (!last?.id) return false;
  unindexThrough(database, last.id);
  return database.run("DELETE FROM events WHERE id <= ?", last.id) > 0;
}

/**
 * Deletes some of what is older than `before`. Returns whether there may be more.
 * Rows that a wrong clock dated after `misdatedAfter` do not hold up those behind them.
 */
export function pruneStep(database: Database, before: Instant, misdatedAfter = Number.MAX_SAFE_INTEGER): boolean {
  return (
    pruneEvents(database, before, misdatedAfter) ||
    OLD_ROWS.some(
      ([table, key, old]) =>
        database.run(
          `DELETE FROM ${table} WHERE (${key}) IN (SELECT ${key} FROM ${old} LIMIT ?3)`,
          before,
          misdatedAfter,
          STEP_ROWS,
        ) > 0,
    )
  );
}
