import type { AlertType, LanesPage, LanesQuery, Span } from "@agentbeacon/contract";
import type { Facts, Instant } from "#rules";
import type { Database } from "./database.ts";
import { readJson } from "./read-json.ts";
import { namesAt } from "./session-names.ts";
import { DAY, openSpanOf } from "./spans.ts";

const PAGE_SPANS = 1500;

/** Spans have no index by session, so a page of one session's looks through at most this many of everyone's. */
const SCANNED_SPANS = 15_000;

type Row = [ended: number, episode: number, began: number, key: string, type: AlertType];

const midnightFrom = (instant: Instant): Instant => Math.ceil(instant / DAY) * DAY;
const isResult = (type: AlertType): boolean => type === "completed" || type === "failed";

function readStored(database: Database, query: LanesQuery, since: Instant, until: Instant): [Row[], string | null] {
  const from = query.before?.split("-").map(Number) ?? [midnightFrom(until) + 1, 0];
  const latestFirst = "ORDER BY ended DESC, episode DESC";
  const scanned = `(SELECT * FROM spans WHERE (ended, episode) < (?, ?) AND ended > ? ${latestFirst} LIMIT 1 OFFSET ${SCANNED_SPANS})`;
  const [floor] = query.key ? readJson<number[]>(database, "json_array(ended, episode)", scanned, ...from, since) : [];
  const rows = readJson<Row>(
    database,
    "json_array(ended, episode, began, key, type)",
    `(SELECT * FROM spans WHERE (ended, episode) < (?, ?) AND (ended, episode) >= (?, ?) AND began < ?
      AND key = coalesce(?, key) ${latestFirst} LIMIT ${PAGE_SPANS})`,
    ...from,
    ...(floor ?? [since + 1, 0]),
    until,
    query.key ?? null,
  );
  const last = rows.length === PAGE_SPANS ? rows.at(-1)?.slice(0, 2) : floor;
  return [rows, last?.join("-") ?? null];
}

/** The stored episodes that began before an instant, and lasted until it. */
function episodesAt(database: Database, at: Instant): Set<number> {
  const from = "spans WHERE ended BETWEEN ?1 AND ?2 AND began < ?1";
  return new Set(readJson<number>(database, "episode", from, at, midnightFrom(at)));
}

/**
 * Each session's time in each status: the one source for a day's lanes and for a session's timeline. A result belongs
 * to the moment when it came, so one from before `since` is left out, however long it stayed on the board.
 */
export async function readLanes(
  database: Database,
  query: LanesQuery,
  live: Facts[],
  now: Instant,
): Promise<LanesPage> {
  const [since, until] = [Date.parse(query.since), Date.parse(query.until)];
  const [rows, next] = readStored(database, query, since, until);
  const older = episodesAt(database, since);
  for (const facts of query.before || now < since ? [] : live) {
    const open = (query.key ?? facts.key) === facts.key && openSpanOf(facts);
    if (!open || open.began >= until) continue;
    if (open.began < since) older.add(open.episode);
    rows.push([now, open.episode, open.began, facts.key, open.type]);
  }

  const spans = new Map<string, Span[]>();
  for (const [ended, episode, began, key, type] of rows.sort((a, b) => b[1] - a[1] || b[0] - a[0])) {
    if (isResult(type) && older.has(episode)) continue;
    const later = spans.get(key) ?? [];
    // The first release stored spans that overlap, and so does a clock that is set back. The later episode wins.
    const span: Span = [Math.max(began, since), Math.min(ended, later.at(-1)?.[0] ?? until), type, episode];
    if (span[0] <= span[1]) later.push(span);
    if (later.length > 0) spans.set(key, later);
  }
  const subjects = await namesAt(database, [...spans.keys()], since, until);
  return { lanes: subjects.map((subject) => ({ ...subject, spans: spans.get(subject.key) ?? [] })), next };
}
