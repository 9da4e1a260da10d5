import { type Facts, type HandleState, type Instant, moveBack, moveFacts } from "#rules";
import type { Database } from "./database.ts";

export interface Progress {
  lastEpisode: number;
  lastTime: Instant;
}

export function loadProgress(database: Database): Progress {
  const [progress] = database.all<Progress>("SELECT last_episode AS lastEpisode, last_time AS lastTime FROM progress");
  if (!progress) throw new Error("the progress row is missing");
  return progress;
}

export function saveProgress(database: Database, { lastEpisode, lastTime }: Progress): void {
  database.run("UPDATE progress SET last_episode = ?, last_time = ?", lastEpisode, lastTime);
}

const parseFacts = ({ facts }: { facts: string }): Facts => JSON.parse(facts);

export function loadLiveSessions(database: Database): Facts[] {
  return database.all<{ facts: string }>("SELECT facts FROM sessions WHERE live = 1").map(parseFacts);
}

/**
 * A step back of the clock shifts only the live sessions. Any other may still have times in the future, and is shifted
 * here as it is loaded.
 */
export function loadSession(database: Database, key: string, now: Instant): Facts | undefined {
  const [row] = database.all<{ facts: string; at: Instant }>("SELECT facts, at FROM sessions WHERE key = ?", key);
  if (!row) return undefined;
  return row.at > now ? moveFacts(parseFacts(row), moveBack(row.at, now)) : parseFacts(row);
}

export function saveSession(database: Database, facts: Facts, live: boolean, now: Instant): void {
  database.run(
    "INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET live = excluded.live, at = excluded.at, facts = excluded.facts",
    facts.key,
    Number(live),
    now,
    JSON.stringify(facts),
  );
}

export function hasReportId(database: Database, key: string, id: string): boolean {
  return database.all("SELECT 1 FROM report_ids WHERE key = ? AND id = ?", key, id).length > 0;
}

export function saveReportId(database: Database, key: string, id: string, now: Instant): void {
  database.run("INSERT OR REPLACE INTO report_ids VALUES (?, ?, ?)", key, id, now);
}

export function loadHandle(database: Database, handle: string): (HandleState & { key: string }) | undefined {
  return database.all<HandleState & { key: string }>(
    "SELECT handle, key, id, next, state FROM waits WHERE handle = ?",
    handle,
  )[0];
}

export function saveHandle(
  database: Database,
  key: string,
  { handle, id, next, state }: HandleState,
  now: Instant,
): void {
  database.run("INSERT OR REPLACE INTO waits VALUES (?, ?, ?, ?, ?, ?)", handle, key, id, next, state, now);
}
