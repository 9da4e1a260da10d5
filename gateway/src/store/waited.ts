import type { Waited, WaitingAnswer } from "@agentbeacon/contract";
import { type Instant, iso } from "#rules";
import type { Database } from "./database.ts";

/** A quarter of an hour. Every time zone's midnight is a multiple of it, so the rows add up to anyone's local days. */
const QUARTER = 900_000;

const quarterOf = (instant: Instant): Instant => Math.floor(instant / QUARTER) * QUARTER;

/**
 * Records a time in which an agent waited for the person. Only its beginning and its end are stored, so one that lasted
 * a week costs no more than any other.
 *
 * The `waited` table has a row for each quarter of an hour and project. `began` and `ended` count the waits that began
 * and ended in that quarter. `ms` is a sum of offsets from the quarter's start: each end adds its offset, and each
 * beginning subtracts its own.
 *
 * A wait from 10:05 to 10:40 gives the 10:00 row `began` 1 and `ms` -5 min, and the 10:30 row `ended` 1 and `ms` +10
 * min. Its length is the 30 min between the two rows plus their `ms`: 35 min.
 */
export function saveWaited(database: Database, project: string | null, began: Instant, ended: Instant): void {
  count(database, project, began, { began: 1, ended: 0 });
  count(database, project, ended, { began: 0, ended: 1 });
}

/** Corrects when a recorded wait ended. */
export function moveWaitedEnd(database: Database, project: string | null, from: Instant, to: Instant): void {
  count(database, project, from, { began: 0, ended: -1 });
  count(database, project, to, { began: 0, ended: 1 });
}

function count(database: Database, project: string | null, at: Instant, by: { began: number; ended: number }): void {
  const sql = `INSERT INTO waited VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET began = began + excluded.began, ended = ended + excluded.ended, ms = ms + excluded.ms`;
  const ms = (by.ended - by.began) * (at - quarterOf(at));
  database.run(sql, quarterOf(at), project ?? "", by.began, by.ended, ms);
}

interface WaitTotals {
  project: string;
  began: number;
  ended: number;
  /** The sum of the ends' offsets from the start of the day, minus the sum of the beginnings' offsets. */
  ms: number;
}

export interface OpenWait {
  project: string | null;
  began: Instant;
}

function totalsBetween(database: Database, from: Instant, to: Instant, open: OpenWait[], now: Instant): WaitTotals[] {
  // A row that a wrong clock dated in the future is counted as if it were now, so a wait that lies wholly in the future
  // adds no time.
  const stored = database.all<WaitTotals>(
    `SELECT project, sum(began) AS began, sum(ended) AS ended,
       total(iif(quarter > ?3, (ended - began) * (?3 - ?1), ms + (ended - began) * (quarter - ?1))) AS ms
     FROM waited WHERE quarter >= ?1 AND quarter < ?2 GROUP BY project`,
    from,
    to,
    now,
  );
  const within = (instant: Instant): boolean => instant >= from && instant < to;
  for (const wait of open) {
    const project = wait.project ?? "";
    if (within(wait.began)) stored.push({ project, began: 1, ended: 0, ms: from - wait.began });
    if (within(now)) stored.push({ project, began: 0, ended: 1, ms: now - from });
  }
  return stored;
}

/**
 * The time waited on each day that begins at one of `starts`. It walks back from now, a day at a time, and carries the
 * waits that were open at each midnight into the day before. It stops at `keptFrom`: a wait whose beginning was pruned
 * would be carried for ever.
 */
export function readWaiting(
  database: Database,
  starts: Instant[],
  open: OpenWait[],
  { now, keptFrom }: { now: Instant; keptFrom: Instant },
): WaitingAnswer {
  const days: WaitingAnswer["days"] = [];
  const carried = new Map<string, number>();
  let to = Number.MAX_SAFE_INTEGER;
  for (const day of starts.map(quarterOf).reverse()) {
    const from = Math.max(day, quarterOf(keptFrom) + QUARTER);
    const sums = new Map<string, Waited>();
    function add(project: string, ms: number, asks: number): void {
      const sum = sums.get(project) ?? { project: project || null, ms: 0, asks: 0 };
      sums.set(project, { ...sum, ms: sum.ms + ms, asks: sum.asks + asks });
    }
    for (const [project, count] of carried) if (count > 0 && to > from) add(project, count * (to - from), 0);
    for (const { project, began, ended, ms } of totalsBetween(database, from, to, open, now)) {
      add(project, ms, began);
      carried.set(project, (carried.get(project) ?? 0) + ended - began);
    }
    const projects = [...sums.values()].filter(({ ms, asks }) => ms > 0 || asks > 0);
    days.unshift({ day: iso(day), projects: projects.sort((a, b) => b.ms - a.ms) });
    to = from;
  }
  return { days };
}
