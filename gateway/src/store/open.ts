import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import { Database, storageFault } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";

export function databaseFile(home: string): string {
  return join(home, "agentbeacon.db");
}

export function lockFile(home: string): string {
  return join(home, "gateway.lock");
}

function formatOf(database: Database): number {
  const format = database.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  if (format <= MIGRATIONS.length) return format;
  throw new UserError(
    `${database.path} is from a newer AgentBeacon: its format is ${format}, and this version reads up to ${MIGRATIONS.length}.\n` +
      "It was left as it is. Upgrade AgentBeacon.",
  );
}

export function migrate(database: Database): void {
  if (formatOf(database) === MIGRATIONS.length) return;
  database.write(() => {
    for (const migration of MIGRATIONS.slice(formatOf(database))) database.exec(migration);
    database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}

function createPrivately(home: string, path: string): void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // Closing any descriptor of a file drops all of the process's locks on it, so one that exists is not opened here.
    if (existsSync(path)) accessSync(path, constants.R_OK | constants.W_OK);
    else closeSync(openSync(path, "a", 0o600));
  } catch (error) {
    throw (
      storageFault(error, path) ?? new UserError(`cannot open ${path}: ${messageOf(error)}. Check AGENTBEACON_HOME.`)
    );
  }
}

/** Opens the home folder's database, in today's format. */
export function openDatabase(home: string): Database {
  const path = databaseFile(home);
  createPrivately(home, path);
  const database = new Database(path);
  try {
    formatOf(database);
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608");
    migrate(database);
    return database;
  } catch (error) {
    database.close();
    throw storageFault(error, path) ?? error;
  }
}

/** Keeps a second gateway off this folder. The system lets go of the lock however the process ends. */
export function lockHome(home: string): () => void {
  const path = lockFile(home);
  createPrivately(home, path);
  const lock = new Database(path, 0);
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    lock.close();
    if (codeOf(error) !== "SQLITE_BUSY") throw storageFault(error, path) ?? error;
    throw new UserError(
      `another gateway or \`hue run\` is already using ${home}. Stop it, or set another AGENTBEACON_HOME.`,
    );
  }
  return () => lock.close();
}
