import type { HistoryNames, HistoryQuery } from "@agentbeacon/contract";
import type { Database } from "./database.ts";

/** Events are indexed in blocks of this many, one block a commit. Until a block is full, a search scans its events. */
const BLOCK_EVENTS = 256;

/**
 * An FTS5 query cannot be stopped part way. So each run of this many events, an era, gets a term of its own, and a
 * query searches one era at a time.
 */
const ERA_EVENTS = 131_072;

/** More trigrams would narrow a search little, and each costs a lookup in every segment of the index. */
const MOST_TRIGRAMS = 8;

const NAMES_LISTED = 200;

export const FILTERS = ["key", "machine", "agent", "project", "type", "action", "status"] as const;

/** What a search looks in. Deleting from the index needs the very same text, so a change here needs a migration. */
export const SEARCHED = "concat_ws(char(10), project, task, message, detail)";

const FIELDS = [["era", `'' || (events.id / ${ERA_EVENTS})`], ...FILTERS.map((field) => [field, `events.${field}`])];
const COLUMNS = `rowid, text, ${FIELDS.map(([field]) => `of_${field}`).join(", ")}`;
const INDEX_ROWS = `events.id, ${SEARCHED}, ${FIELDS.map(
  ([field, value]) => `(SELECT term FROM event_names WHERE field = '${field}' AND name = ${value})`,
).join(", ")} FROM events`;

/** The id of the newest event in the index. */
export function indexedThrough(database: Database): number {
  return database.all<{ id: number | null }>("SELECT max(last_event) AS id FROM event_blocks")[0]?.id ?? 0;
}

/** Indexes the next block of events, if it is full. Returns whether it was. */
export function indexStep(database: Database): boolean {
  const after = indexedThrough(database);
  const nth = `SELECT id FROM events WHERE id > ? ORDER BY id LIMIT 1 OFFSET ${BLOCK_EVENTS - 1}`;
  const [last] = database.all<{ id: number }>(nth, after);
  if (!last) return false;
  const block = "events.id > ? AND events.id <= ?";
  const statements = [
    `INSERT INTO event_blocks SELECT max(id), min(id), min(at), max(at) FROM events WHERE ${block}`,
    ...FIELDS.map(
      ([field, value]) =>
        `INSERT INTO event_names (field, name, last_event)
         SELECT '${field}', ${value}, max(id) FROM events WHERE ${block} AND ${value} NOT NULL GROUP BY 2
         ON CONFLICT DO UPDATE SET last_event = excluded.last_event`,
    ),
    `INSERT INTO event_search (${COLUMNS}) SELECT ${INDEX_ROWS} WHERE ${block} ORDER BY events.id`,
  ];
  for (const sql of statements) database.run(sql, after, last.id);
  return true;
}

/** Takes the oldest events, up to an id, out of the index. They must still be in their table. */
export function unindexThrough(database: Database, id: number): void {
  database.run(
    `INSERT INTO event_search (event_search, ${COLUMNS}) SELECT 'delete', ${INDEX_ROWS} WHERE events.id <= ? ORDER BY events.id`,
    Math.min(id, indexedThrough(database)),
  );
  database.run("DELETE FROM event_blocks WHERE last_event <= ?", id);
  for (const [field = ""] of FIELDS)
    database.run("DELETE FROM event_names WHERE field = ? AND last_event <= ?", field, id);
}

function termOf(database: Database, field: string, name: string): string | undefined {
  const sql = "SELECT term FROM event_names WHERE field = ? AND name = ?";
  return database.all<{ term: string }>(sql, field, name)[0]?.term;
}

/** Some of a text's trigrams, spread from its first to its last. */
function trigramsOf(text: string): string[] {
  const letters = [...text.replaceAll("\0", "\ufffd")];
  const all = letters.slice(2).map((_, index) => letters.slice(index, index + 3).join(""));
  if (all.length <= MOST_TRIGRAMS) return all;
  const stride = (all.length - 1) / (MOST_TRIGRAMS - 1);
  return Array.from({ length: MOST_TRIGRAMS }, (_, index) => all[Math.round(index * stride)] as string);
}

/** The index terms that every matching event has, or null when a filter names something that no indexed event has. */
export function termsOf(database: Database, query: HistoryQuery): string[] | null {
  const terms = FILTERS.flatMap((field) => (query[field] === undefined ? [] : [termOf(database, field, query[field])]));
  return terms.every((term) => term !== undefined) ? [...terms, ...trigramsOf(query.q ?? "")] : null;
}

/**
 * The ids, as a JSON list, of up to `most` events below `below` that have all the terms. The list is complete down to
 * the id `downTo`, where the search goes on.
 */
export function candidates(
  database: Database,
  terms: string[],
  below: number,
  most: number,
): { ids: string; downTo: number } {
  const era = Math.floor((below - 1) / ERA_EVENTS);
  const match = [termOf(database, "era", String(era)) ?? "", ...terms].map((term) => `"${term.replaceAll('"', '""')}"`);
  // libsql binds every number as a real, and FTS5 makes no use of a bound on rowid unless it is an integer.
  const [found] = database.all<{ ids: string; count: number; lowest: number }>(
    `SELECT json_group_array(id) AS ids, count(*) AS count, min(id) AS lowest FROM (
       SELECT rowid AS id FROM event_search WHERE event_search MATCH ? AND rowid < CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?
     )`,
    match.join(" AND "),
    below,
    most,
  );
  return { ids: found?.ids ?? "[]", downTo: found?.count === most ? found.lowest : era * ERA_EVENTS };
}

/** The id below which to look next for events of a time range, passing over the blocks that have none. */
export function skipBlocks(database: Database, below: number, since: number, until: number): number {
  const [block] = database.all<{ last: number }>(
    `SELECT last_event AS last FROM event_blocks
     WHERE last_event < ?1 + ${BLOCK_EVENTS} AND first_event < ?1 AND latest >= ?2 AND earliest < ?3 ORDER BY last_event DESC LIMIT 1`,
    below,
    since,
    until,
  );
  return block ? Math.min(below, block.last + 1) : 0;
}

export function readNames(database: Database): HistoryNames {
  const namesOf = (field: keyof HistoryNames): string[] =>
    database
      .all<{ name: string }>(
        `SELECT name FROM (
           SELECT * FROM (SELECT ${field} AS name, id FROM events ORDER BY id DESC LIMIT ${8 * BLOCK_EVENTS})
           UNION ALL
           SELECT * FROM (SELECT name, last_event FROM event_names WHERE field = '${field}' ORDER BY last_event DESC LIMIT ${NAMES_LISTED})
         ) WHERE name NOT NULL GROUP BY name ORDER BY max(id) DESC LIMIT ${NAMES_LISTED}`,
      )
      .map(({ name }) => name);
  return { machine: namesOf("machine"), agent: namesOf("agent"), project: namesOf("project") };
}
