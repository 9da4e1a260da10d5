import { rmSync } from "node:fs";
import { namesIn, writeJson } from "#files";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { SPOOL_FORMAT, SPOOL_LIMIT, type SpoolEntry } from "./entry.ts";
import { type Candidate, chooseDropped, excessOf, ownersOf, WORTH } from "./overflow.ts";

/** Sorts by time, and is unique on this machine. */
export function uniqueName(): string {
  return `${String(Date.now()).padStart(15, "0")}-${String(process.hrtime.bigint()).padStart(20, "0")}-${process.pid}`;
}

/**
 * What an entry is worth when the spool is full. A hook has no time to read the entries, so it goes by kind, and counts
 * every dialog as open.
 */
const WORTH_BY_KIND: Readonly<Record<string, number>> = {
  activity: WORTH.routine,
  prompt: WORTH.prompt,
  blocked: WORTH.question,
};

function candidateOf(name: string): Candidate & { name: string } {
  const [, ...owners] = name.split(".");
  return { name, worth: WORTH_BY_KIND[owners.pop() ?? ""] ?? WORTH.news, owners };
}

/**
 * Leaves an entry for the courier. Each is a file of its own, so writers need no lock and none can tear another's.
 * The courier empties this folder at once: it fills only while no courier can run.
 */
export function append(spool: Spool, entry: Omit<SpoolEntry, "v">, limit: number = SPOOL_LIMIT): void {
  const name = [uniqueName(), ...ownersOf(entry.observation), entry.observation.kind].join(".");
  writeJson(pathIn(spool, "incoming", name), { v: SPOOL_FORMAT, ...entry });
  const waiting = namesIn(pathIn(spool, "incoming"));
  const excess = excessOf(waiting.length, limit);
  if (excess === 0) return;
  log(spool.home, "spool", `it holds ${limit} entries and no courier takes them. Dropped ${excess}.`);
  for (const dropped of chooseDropped(waiting.map(candidateOf), excess)) {
    rmSync(pathIn(spool, "incoming", dropped.name), { force: true });
  }
}
