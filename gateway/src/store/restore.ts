import { createReadStream, createWriteStream, existsSync, mkdtempSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import { fileStamp, flush, snapshot, withDraftFolder } from "./backup.ts";
import { Database, storageFault } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";
import { databaseFile, lockHome, migrate } from "./open.ts";
import { loadProgress, saveProgress } from "./sessions.ts";
import { loadTokens } from "./tokens.ts";

export interface Restored {
  /** The last change that the backup holds, or null if it holds only tokens. */
  asOf: string | null;
  tokens: string[];
  /** The folder that holds the database as it was, if there was one. */
  replaced: string | null;
}

const unusable = (name: string, why: string): UserError => new UserError(`${name} ${why}\nNothing was changed.`);

/**
 * Copies the backup, so that SQLite, which writes to what it opens, never touches the original. A database that was
 * copied by hand needs its -wal file too.
 */
async function receive(source: string | Readable, name: string, copy: string): Promise<void> {
  try {
    await pipeline(typeof source === "string" ? createReadStream(source) : source, createWriteStream(copy));
    if (typeof source === "string" && existsSync(`${source}-wal`))
      await pipeline(createReadStream(`${source}-wal`), createWriteStream(`${copy}-wal`));
  } catch (error) {
    throw storageFault(error, copy) ?? unusable(name, `cannot be read (${messageOf(error)}).`);
  }
}

/** Brings a copy to today's format, if it is whole and ours. */
function prepare(database: Database, name: string, now: number): Omit<Restored, "replaced"> {
  const format = database.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  if (format === 0 || database.all("SELECT 1 FROM sqlite_schema WHERE name = 'progress'").length === 0)
    throw unusable(name, "holds no AgentBeacon data. Name a file that `agentbeacon backup` made.");
  if (format > MIGRATIONS.length) throw unusable(name, "is from a newer AgentBeacon. Upgrade this one first.");
  const [check] = database.all<{ integrity_check: string }>("PRAGMA integrity_check(1)");
  if (check?.integrity_check !== "ok") throw unusable(name, `is damaged (${check?.integrity_check}).`);
  migrate(database);

  // Skip the episode numbers ahead. Displays still hold episodes from after the backup, and a press on one must not
  // acknowledge a new question with the same number. The highest number used is unknown, but it is below the time in
  // milliseconds, so go on from that.
  const { lastEpisode, lastTime } = loadProgress(database);
  database.write(() => saveProgress(database, { lastEpisode: Math.max(lastEpisode, lastTime, now), lastTime }));
  return {
    asOf: lastTime > 0 ? new Date(lastTime).toISOString() : null,
    tokens: loadTokens(database).map((token) => token.name),
  };
}

function draftFrom(received: string, draft: string, name: string, now: number): Omit<Restored, "replaced"> {
  try {
    snapshot(received, draft);
    const database = new Database(draft);
    try {
      return prepare(database, name, now);
    } finally {
      database.close();
    }
  } catch (error) {
    if (/^SQLITE_(CORRUPT|NOTADB|CONSTRAINT)/.test(codeOf(error) ?? ""))
      throw unusable(name, `is damaged, or is not a backup (${messageOf(error)}).`);
    throw storageFault(error, draft) ?? error;
  }
}

const filesOfDatabase = (home: string): string[] =>
  ["-shm", "-wal", "-journal", ""].map((suffix) => databaseFile(home) + suffix).filter(existsSync);

/**
 * Moves the database's files into a new folder, and returns that. The -wal file goes too: SQLite would replay it into
 * the restored database, and ruin it.
 */
export function setAside(home: string, now: number, files = filesOfDatabase(home)): string | null {
  if (files.length === 0) return null;
  const folder = mkdtempSync(join(home, `replaced-${fileStamp(now)}-`));
  for (const file of files) renameSync(file, join(folder, basename(file)));
  flush(folder);
  flush(home);
  return folder;
}

function refuseAnothersHome(home: string): void {
  if (process.getuid?.() !== 0 || !statSync(home, { throwIfNoEntry: false })?.uid) return;
  throw new UserError(`${home} is not root's, and its gateway could not open root's files. Run this as its owner.`);
}

/** Makes a backup the home folder's database. The one that was there is kept, and is untouched if this fails. */
export async function restoreBackup(home: string, source: string | Readable, now: number): Promise<Restored> {
  const name = typeof source === "string" ? source : "standard input";
  refuseAnothersHome(home);
  const unlock = lockHome(home);
  try {
    return await withDraftFolder(home, async (folder) => {
      const [received, draft] = [join(folder, "received.db"), join(folder, "restored.db")];
      await receive(source, name, received);
      const restored = draftFrom(received, draft, name, now);
      const replaced = setAside(home, now);
      renameSync(draft, databaseFile(home));
      flush(home);
      return { ...restored, replaced };
    });
  } finally {
    unlock();
  }
}
