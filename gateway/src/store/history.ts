import { setImmediate as turn } from "node:timers/promises";
import type { HistoryEvent, HistoryPage, HistoryQuery, Session } from "@agentbeacon/contract";
import { foldText, searchPatterns } from "@agentbeacon/contract/search";
import { type HistoryRow, iso } from "#rules";
import type { Database, Value } from "./database.ts";
import { candidates, FILTERS, indexedThrough, SEARCHED, skipBlocks, termsOf } from "./history-index.ts";
import { readJson } from "./read-json.ts";

/** A search looks at this many events at a time. A report that arrives meanwhile waits for one such slice at most. */
const SLICE_EVENTS = 1000;

/** After this long, a page is answered with what has been found. */
const PAGE_WITHIN_MS = 50;

const LISTED = "id IN (SELECT value FROM json_each(?))";

export type Subject = Pick<Session, "key" | "machine" | "agent" | "project" | "task" | "title">;

export function saveEvent(database: Database, subject: Subject, row: HistoryRow): void {
  const { key, machine, agent, project, title = null } = subject;
  const { at, type, action, status, reason, episode, message, ref, detail } = row;
  const task = type === "status" ? subject.task : null;
  const values = [at, key, machine, agent, project, type, action, status, reason, episode, task, message, ref, detail];
  database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values, title);
}

/** Goes back through history a slice at a time, and yields the page as it stands after each. */
function* search(database: Database, query: HistoryQuery): Generator<HistoryPage, HistoryPage> {
  const since = query.since ? Date.parse(query.since) : 0;
  const until = query.until ? Date.parse(query.until) : Number.MAX_SAFE_INTEGER;
  // The unused conditions stay in the statement, so that there is one to prepare and keep, not hundreds.
  const conditions = [...FILTERS.map((field) => `${field} =`), "at >=", "at <", "+id >"];
  const values = [...FILTERS.map((field) => query[field] ?? null), since, until, query.after ?? null];
  const where = conditions.map((condition, index) => `(?${index + 1} IS NULL OR ${condition} ?${index + 1})`);
  if (query.unsent) where.push("ref IN (SELECT id FROM outbox WHERE state = 'given_up')");
  const patterns = searchPatterns(query.q ?? "");

  /** SQLite cannot ignore accents, so the words are looked for here. */
  function withWords(from: string, bounds: Value[]): string {
    const texts = readJson<[number, string]>(database, `json_array(id, ${SEARCHED})`, from, ...values, ...bounds);
    const hasWords = (text: string): boolean => patterns.every((pattern) => pattern.test(text));
    return JSON.stringify(texts.filter(([, text]) => hasWords(foldText(text))).map(([id]) => id));
  }

  const events: HistoryEvent[] = [];
  function take(among: string, ...bounds: Value[]): void {
    const matching = (ids: string): string => `events WHERE ${where.join(" AND ")} AND ${ids}`;
    const [from, ...chosen] =
      patterns.length > 0 ? [matching(LISTED), withWords(matching(among), bounds)] : [matching(among), ...bounds];
    const sql = `SELECT * FROM ${from} ORDER BY id DESC LIMIT ?`;
    const wanted = query.limit + 1 - events.length;
    for (const row of database.all<Omit<HistoryEvent, "at"> & { at: number }>(sql, ...values, ...chosen, wanted)) {
      events.push({ ...row, at: iso(row.at) });
    }
  }

  const [ids] = database.all<{ oldest: number | null; newest: number | null }>(
    "SELECT (SELECT min(id) FROM events) AS oldest, (SELECT max(id) FROM events) AS newest",
  );
  const oldest = Math.max(ids?.oldest ?? 1, (query.after ?? 0) + 1);
  const indexed = indexedThrough(database);
  const terms = termsOf(database, query);
  let below = Math.min(query.before ?? Number.POSITIVE_INFINITY, (ids?.newest ?? 0) + 1);
  for (;;) {
    const inIndex = below <= indexed + 1;
    if (inIndex) below = terms ? skipBlocks(database, below, since, until) : 0;
    if (below <= oldest) return { events, next: null };
    if (inIndex && terms?.length) {
      const found = candidates(database, terms, below, SLICE_EVENTS);
      take(LISTED, found.ids);
      below = found.downTo;
    } else {
      const downTo = Math.max(below - SLICE_EVENTS, inIndex ? 0 : indexed + 1);
      take("id >= ? AND id < ?", downTo, below);
      below = downTo;
    }
    if (events.length > query.limit) return { events: events.slice(0, -1), next: events.at(-2)?.id ?? null };
    if (below <= oldest) return { events, next: null };
    if (below !== indexed + 1) yield { events, next: below };
  }
}

/** A whole page, however long it takes. */
export function readHistory(database: Database, query: HistoryQuery): HistoryPage {
  const slices = search(database, query);
  for (;;) {
    const { done, value } = slices.next();
    if (done) return value;
  }
}

/**
 * Reads a page, and lets reports in between its slices. If time runs out, the page is short and says where to go on.
 */
export async function readHistoryInSlices(database: Database, query: HistoryQuery): Promise<HistoryPage> {
  const deadline = performance.now() + PAGE_WITHIN_MS;
  const slices = search(database, query);
  for (;;) {
    const { done, value } = slices.next();
    if (done || performance.now() > deadline) return value;
    // Yield twice. A report is read in one turn of the event loop and committed in the next, so with one yield it would
    // wait for two slices.
    await turn();
    await turn();
  }
}
