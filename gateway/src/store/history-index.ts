import type { HistoryNames, HistoryQuery } from "@agentbeacon/contract";
import { foldText, searchWords } from "@agentbeacon/contract/search";
import type { Database } from "./database.ts";
import { readJson } from "./read-json.ts";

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
export const SEARCHED = "concat_ws(char(10), project, task, message, detail, title)";

const FIELDS = [["era", `'' || (events.id / ${ERA_EVENTS})`], ...FILTERS.map((field) => [field, `events.${field}`])];
const COLUMNS = `rowid, text, ${FIELDS.map(([field]) => `of_${field}`).join(", ")}`;
const TERMS = FIELDS.map(
  ([field, value]) => `(SELECT term FROM event_names WHERE field = '${field}' AND name = ${value})`,
);

type Text = [id: number, text: string];

function textsOf(database: Database, after: number, last: number): Text[] {
  return readJson(database, `json_array(id, ${SEARCHED})`, "events WHERE id > ? AND id <= ?", after, last);
}

const folded = (texts: Text[]): Text[] => texts.map(([id, text]) => [id, foldText(text)]);

/** Puts events into the index with these texts or, with `delete`, takes them out. */
function writeIndex(database: Database, command: "delete" | null, texts: Text[]): void {
  database.run(
    `INSERT INTO event_search (event_search, ${COLUMNS}) SELECT ?, events.id, texts.value, ${TERMS.join(", ")}
     FROM json_each(?) AS texts CROSS JOIN events ON events.id = CAST(texts.key AS INTEGER)`,
    command,
    JSON.stringify(Object.fromEntries(texts)),
  );
}

/** The oldest block that a database of format 1 or 2 indexed as it was written, accents and all. */
function unfoldedBlock(database: Database): { first: number; last: number } | undefined {
  const sql =
    "SELECT first_event AS first, last_event AS last FROM event_blocks WHERE NOT folded ORDER BY last LIMIT 1";
  return database.all<{ first: number; last: number }>(sql)[0];
}

/** Converts that block, if it begins by the id `through`. Returns whether there was one. */
function foldBlock(database: Database, through = Number.MAX_SAFE_INTEGER): boolean {
  const block = unfoldedBlock(database);
  if (!block || block.first > through) return false;
  // The index ignores case, so plain ASCII is in it as it should be.
  const texts = textsOf(database, block.first - 1, block.last).filter(([, text]) => /\P{ASCII}/u.test(text));
  writeIndex(database, "delete", texts);
  writeIndex(database, null, folded(texts));
  database.run("UPDATE event_blocks SET folded = 1 WHERE last_event = ?", block.last);
  return true;
}

/** The id of the newest event in the index. */
export function indexedThrough(database: Database): number {
  return database.all<{ id: number | null }>("SELECT max(last_event) AS id FROM event_blocks")[0]?.id ?? 0;
}

/** Indexes the next block of events if it is full, or else converts an old one. Returns whether it did either. */
export function indexStep(database: Database): boolean {
  const after = indexedThrough(database);
  const nth = `SELECT id FROM events WHERE id > ? ORDER BY id LIMIT 1 OFFSET ${BLOCK_EVENTS - 1}`;
  const [last] = database.all<{ id: number }>(nth, after);
  if (!last) return foldBlock(database);
  const block = "events.id > ? AND events.id <= ?";
  const statements = [
    `INSERT INTO event_blocks SELECT max(id), min(id), min(at), max(at), 1 FROM events WHERE ${block}`,
    ...FIELDS.map(
      ([field, value]) =>
        `INSERT INTO event_names (field, name, last_event)
         SELECT '${field}', ${value}, max(id) FROM events WHERE ${block} AND ${value} NOT NULL GROUP BY 2
         ON CONFLICT DO UPDATE SET last_event = excluded.last_event`,
    ),
  ];
  for (const sql of statements) database.run(sql, after, last.id);
  writeIndex(database, null, folded(textsOf(database, after, last.id)));
  return true;
}

/** Takes the oldest events, up to an id, out of the index. They must still be in their table. */
export function unindexThrough(database: Database, id: number): void {
  while (foldBlock(database, id));
  writeIndex(database, "delete", folded(textsOf(database, 0, Math.min(id, indexedThrough(database)))));
  database.run("DELETE FROM event_blocks WHERE last_event <= ?", id);
  for (const [field = ""] of FIELDS)
    database.run("DELETE FROM event_names WHERE field = ? AND last_event <= ?", field, id);
}

function termOf(database: Database, field: string, name: string): string | undefined {
  const sql = "SELECT term FROM event_names WHERE field = ? AND name = ?";
  return database.all<{ term: string }>(sql, field, name)[0]?.term;
}

/** Some of a search's trigrams, spread from its first to its last. */
function trigramsOf(search: string): string[] {
  const all = searchWords(search.replaceAll("\0", "\ufffd")).flatMap((word) => {
    const letters = [...word];
    return letters.slice(2).map((_, index) => letters.slice(index, index + 3).join(""));
  });
  if (all.length <= MOST_TRIGRAMS) return all;
  const stride = (all.length - 1) / (MOST_TRIGRAMS - 1);
  return Array.from({ length: MOST_TRIGRAMS }, (_, index) => all[Math.round(index * stride)] as string);
}

/** The index terms that every matching event has, or null when a filter names something that no indexed event has. */
export function termsOf(database: Database, query: HistoryQuery): string[] | null {
  const terms = FILTERS.flatMap((field) => (query[field] === undefined ? [] : [termOf(database, field, query[field])]));
  // Until every block is converted, the index would miss words with accents.
  const trigrams = query.q && !unfoldedBlock(database) ? trigramsOf(query.q) : [];
  return terms.every((term) => term !== undefined) ? [...terms, ...trigrams] : null;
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
