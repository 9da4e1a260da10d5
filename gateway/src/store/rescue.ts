import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "@agentbeacon/contract";
import { fileStamp, flush } from "./backup.ts";
import type { Database } from "./database.ts";
import type { Loss, OpenFiles } from "./open-files.ts";
import { setAside } from "./restore.ts";

const RESTORE = "stop the gateway and run `agentbeacon restore";

/**
 * Copies the database through its open connection, which can still read a deleted file. Returns why no copy was made,
 * or null.
 */
function copyOut(database: Database, copy: string): string | null {
  closeSync(openSync(copy, "wx", 0o600));
  try {
    database.all("VACUUM INTO ?", copy);
    flush(copy);
    return null;
  } catch (error) {
    rmSync(copy, { force: true });
    return messageOf(error);
  }
}

/**
 * Saves what a gateway still has open, and leaves its home folder fit for the next start. A database that somebody has
 * put there stays. Returns what was done and what is left to do, for the person.
 */
export function rescue(database: Database, files: OpenFiles, loss: Loss, now: number): string {
  const { path } = database;
  const home = dirname(path);
  const sideFiles = [`${path}-shm`, `${path}-wal`];
  const overwritten = loss.how === "overwritten";
  if (!overwritten && [path, ...sideFiles].every((file) => files.isOurs(file))) return "Nothing is lost.";

  mkdirSync(home, { recursive: true, mode: 0o700 });
  const copy = join(home, `rescued-${fileStamp(now)}.db`);
  const failure = overwritten ? "part of it is gone" : copyOut(database, copy);
  const isAnothers = (overwritten && loss.name === basename(path)) || (existsSync(path) && !files.isOurs(path));
  if (failure === null && !isAnothers) {
    setAside(home, now);
    renameSync(copy, path);
    flush(home);
    return "All that it had stored is back in place. To start afresh or to restore a backup, stop the gateway first.";
  }
  // SQLite would replay this gateway's -wal file into the other database, and ruin it.
  const leftBehind = sideFiles.filter((file) => files.isOurs(file));
  if (isAnothers) setAside(home, now, leftBehind);
  return failure === null
    ? `The next start uses the database that is there now. To go back to what it had stored, ${RESTORE} ${basename(copy)}\` in its home folder.`
    : `What it had stored could not be saved (${failure}). If anything is missing after the next start, ${RESTORE} BACKUP\`.`;
}
