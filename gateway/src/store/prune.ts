import type { Instant } from "../core/index.ts";
import type { Database } from "./database.ts";

/** Few enough that a report behind it waits only a moment. */
const STEP_ROWS = 500;

/** Rows are added in time order, so the old ones of a table without an index on time are among its first. */
const amongFirst = (table: string): string =>
  `SELECT rowid FROM (SELECT rowid, * FROM ${table} ORDER BY rowid LIMIT ${STEP_ROWS})`;

const OLD_ROWS: Readonly<Record<string, string>> = {
  events: "SELECT rowid FROM events WHERE at < ?",
  sessions: "SELECT rowid FROM sessions WHERE live = 0 AND at < ?",
  report_ids: `${amongFirst("report_ids")} WHERE at < ?`,
  waits: `${amongFirst("waits")} WHERE state != 'open' AND at < ?`,
  outbox: "SELECT rowid FROM outbox WHERE state = 'given_up' AND at < ?",
};

/** Deletes some of what is older than `before`. Returns whether there may be more. */
export function pruneStep(database: Database, before: Instant): boolean {
  return Object.entries(OLD_ROWS).some(
    ([table, old]) => database.run(`DELETE FROM ${table} WHERE rowid IN (${old} LIMIT ${STEP_ROWS})`, before) > 0,
  );
}
