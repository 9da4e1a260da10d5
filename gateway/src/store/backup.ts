import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import { Database, storageFault } from "./database.ts";
import { databaseFile } from "./open.ts";

/** Such as `20260102T030405Z`: it sorts by time, and any file system takes it in a name. */
export function fileStamp(now: number): string {
  return new Date(now).toISOString().replace(/[-:]|\.\d+/g, "");
}

/** Puts a file's content, or a folder's names, on disk. */
export function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Runs `use` with a private temporary folder inside `beside`, so that one rename can put a finished file in place. */
export async function withDraftFolder<T>(beside: string, use: (folder: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(beside, ".agentbeacon-draft-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * Copies a database as it is at one moment, with what is still in its -wal file, to a single private file. Writers do
 * not wait for it.
 */
export function snapshot(source: string, copy: string): void {
  closeSync(openSync(copy, "wx", 0o600));
  // Do not use openDatabase: after an upgrade, it would migrate the database while the older gateway still serves from
  // it.
  const database = new Database(source);
  try {
    database.all("VACUUM INTO ?", copy);
  } finally {
    database.close();
  }
  flush(copy);
}

function backupFault(error: unknown, source: string, target: string): unknown {
  const code = codeOf(error) ?? "";
  if (code === "EEXIST") return new UserError(`${target} already exists, and was left as it is. Choose another name.`);
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return storageFault(error, source);
  if (!/^(E[A-Z]+|SQLITE_\w+)$/.test(code)) return error;
  return new UserError(
    `no backup was made at ${target} (${messageOf(error)}).\nCheck that its folder exists, is yours to write, and has room.`,
  );
}

/** The home folder's database, which must be there: a backup of a new, empty one would pass for the real thing. */
function existingDatabase(home: string): string {
  const path = databaseFile(home);
  try {
    // Check without opening the file: closing a descriptor would drop the locks of any connection that this process has
    // to it.
    accessSync(path, constants.R_OK | constants.W_OK);
    return path;
  } catch (error) {
    const problem =
      codeOf(error) === "ENOENT" ? `there is no database ${path}` : `cannot open it (${messageOf(error)})`;
    throw new UserError(`${problem}.\nRun this as the gateway's user, with its AGENTBEACON_HOME.`);
  }
}

/**
 * Copies the database to a new file, or under a dated name into a folder: by default `database-backups/` in the home
 * folder. The copy is there whole or not at all.
 */
export async function backUp(
  home: string,
  given: string | undefined,
  now: number,
): Promise<{ file: string; bytes: number }> {
  const source = existingDatabase(home);
  const target = given ?? join(home, "database-backups/");
  let file = target;
  try {
    if (target.endsWith("/")) mkdirSync(target, { recursive: true, mode: 0o700 });
    if (existsSync(target) && statSync(target).isDirectory()) file = join(target, `agentbeacon-${fileStamp(now)}.db`);
    await withDraftFolder(dirname(file), (folder) => {
      const draft = join(folder, "backup.db");
      snapshot(source, draft);
      // Create the name first, which fails if it is taken. A rename alone would replace an existing file, and a hard
      // link does not work on a USB stick.
      closeSync(openSync(file, "wx", 0o600));
      renameSync(draft, file);
    });
    flush(dirname(file));
    return { file, bytes: statSync(file).size };
  } catch (error) {
    throw backupFault(error, source, file);
  }
}

/** Writes a backup to a stream, by way of a temporary file in the home folder. */
export async function backUpToStream(home: string, output: Writable, now: number): Promise<void> {
  existingDatabase(home);
  await withDraftFolder(home, async (folder) => {
    const { file } = await backUp(home, folder, now);
    await pipeline(createReadStream(file), output).catch((error: unknown) => {
      throw new UserError(`the backup was cut short (${messageOf(error)}). Do not keep it.`);
    });
  });
}
