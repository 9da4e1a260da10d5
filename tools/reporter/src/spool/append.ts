import { rmSync } from "node:fs";
import { namesIn, writeJson } from "../files.ts";
import { log } from "../log.ts";
import { pathOf } from "../paths.ts";
import { type Entry, SPOOL_FORMAT, SPOOL_LIMIT } from "./entry.ts";

/** Sorts by time, and is unique on this machine. */
export function uniqueName(): string {
  return `${String(Date.now()).padStart(15, "0")}-${String(process.hrtime.bigint()).padStart(20, "0")}-${process.pid}`;
}

/**
 * Leaves an entry for the courier. Each is a file of its own, so writers need no lock and none can tear another's.
 * The courier empties this folder at once: it fills only while no courier can run.
 */
export function append(home: string, entry: Omit<Entry, "v">, limit: number = SPOOL_LIMIT): void {
  writeJson(pathOf(home, "incoming", `${uniqueName()}.${entry.observation.kind}`), { v: SPOOL_FORMAT, ...entry });
  const waiting = namesIn(pathOf(home, "incoming"));
  if (waiting.length <= limit) return;
  const activity = waiting.find((name) => name.endsWith(".activity"));
  if (!activity) log(home, "spool", `it holds ${limit} entries and no courier takes them, so the oldest is dropped.`);
  rmSync(pathOf(home, "incoming", activity ?? waiting[0]), { force: true });
}
