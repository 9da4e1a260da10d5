import { setImmediate as turn } from "node:timers/promises";
import { encodePart, type KeysAnswer, type KeysQuery } from "@agentbeacon/contract";
import { type Facts, type Instant, iso, titleOf } from "#rules";
import type { Database } from "./database.ts";
import { readHistoryInSlices, type Subject } from "./history.ts";
import { indexedThrough, skipBlocks } from "./history-index.ts";
import { readJson } from "./read-json.ts";

const KEYS_NAMED = 20;

/** A report that arrives meanwhile waits for a look at this many events at most. */
const SLICE_EVENTS = 2000;

const NAMES = ["machine", "agent", "project", "task", "title"].map((name) => `'${name}', facts -> '${name}'`);

/** Sessions by their latest names, with when each last changed. */
function readSubjects(database: Database, keys: string[]): [Subject, Instant][] {
  const row = `json_array(json_object('key', key, ${NAMES.join(", ")}), at)`;
  const from = "sessions WHERE key IN (SELECT value FROM json_each(?))";
  const rows = readJson<[Facts, Instant]>(database, row, from, JSON.stringify(keys));
  return rows.map(([names, at]) => [{ ...names, title: titleOf(names) }, at]);
}

type Names = Pick<Subject, "project" | "task" | "title">;

/** Reads back through a time's events, and gives the names in each of these sessions' last status there. */
async function scanNames(
  database: Database,
  keys: string[],
  since: Instant,
  until: Instant,
): Promise<Map<string, Names>> {
  const found = new Map<string, Names>();
  const indexed = indexedThrough(database);
  let below = (database.all<{ id: number | null }>("SELECT max(id) AS id FROM events")[0]?.id ?? 0) + 1;
  while (below > 0 && found.size < keys.length) {
    const downTo = Math.max(below - SLICE_EVENTS, below > indexed + 1 ? indexed + 1 : 0);
    const rows = readJson<[string, Names]>(
      database,
      "json_array(key, json_object('project', project, 'task', task, 'title', title))",
      `(SELECT max(id), * FROM events WHERE id >= ? AND id < ? AND type = 'status' AND at >= ? AND at < ?
        AND key IN (SELECT value FROM json_each(?)) GROUP BY key)`,
      ...[downTo, below, since, until, JSON.stringify(keys)],
    );
    for (const [key, names] of rows) if (!found.has(key)) found.set(key, names);
    below = downTo > indexed + 1 ? downTo : skipBlocks(database, downTo, since, until);
    await turn();
  }
  return found;
}

/** The names in one session's last status before `until`, however long before. The index takes some ms for each. */
async function searchNames(database: Database, key: string, until: Instant): Promise<Names | null> {
  let before: number | undefined;
  do {
    await turn();
    const page = await readHistoryInSlices(database, { key, type: "status", until: iso(until), limit: 1, before });
    const [event] = page.events;
    if (event) return { project: event.project, task: event.task, title: event.title };
    before = page.next ?? undefined;
  } while (before);
  return null;
}

/** Sessions by the names that they had at the end of a time. Only those that have changed since need history for it. */
export async function namesAt(database: Database, keys: string[], since: Instant, until: Instant): Promise<Subject[]> {
  const subjects = readSubjects(database, keys);
  const changed = subjects.flatMap(([subject, changedAt]) => (changedAt < until ? [] : subject));
  const scanned = await scanNames(
    database,
    changed.map(({ key }) => key),
    since,
    until,
  );
  for (const subject of changed)
    Object.assign(subject, scanned.get(subject.key) ?? (await searchNames(database, subject.key, until)));
  return subjects.map(([subject]) => subject);
}

export function findKeys(database: Database, { prefix, machine, agent }: KeysQuery): KeysAnswer {
  // A key's parts hold no colon, and none of the characters that GLOB reads as special.
  const start = [...[machine, agent].map((part) => (part ? encodePart(part) : "*")), prefix].join(":");
  const fitting = `(SELECT key FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE key GLOB ?)
    AND facts ->> 'shown' NOT NULL ORDER BY at DESC)`;
  const keys = readJson<string>(database, "key", fitting, `${start}*`);
  const named = readSubjects(database, keys.slice(0, KEYS_NAMED));
  return { sessions: keys.map((key) => named.find(([subject]) => subject.key === key)?.[0] ?? { key }) };
}
