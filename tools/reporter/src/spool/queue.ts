import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";
import { makeFolder, namesIn, parseWhole, readJson, unlessGone, writeJson } from "../files.ts";
import { log } from "../log.ts";
import { pathOf } from "../paths.ts";
import { type Entry, SPOOL_FORMAT, SPOOL_LIMIT, sessionOf } from "./entry.ts";

export interface Numbered extends Entry {
  seq: number;
}

interface Numbering {
  v: typeof SPOOL_FORMAT;
  spool: string;
  /** No number at or above this has been used. */
  reserved: number;
}

/** Numbers are reserved on disk in blocks, before they are used, so that a kill leaves a gap and never a repeat. */
const BLOCK = 1000;

function nameOf(seq: number): string {
  return String(seq).padStart(16, "0");
}

/** One that can never be read, such as root's after a `sudo`, counts as damaged: it would hold up all behind it. */
function readEntry(path: string): Entry | undefined {
  try {
    return parseWhole(readFileSync(path, "utf8"));
  } catch (error) {
    if (["ENOENT", "EACCES", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** Tool activity that clears no dialog goes first, then the rest of it, and only then the oldest of anything. */
function leastNeeded(entries: readonly Numbered[], count: number): Numbered[] {
  const blocked = new Set<string>();
  const worth = entries.map((entry) => {
    const { kind } = entry.observation;
    const session = sessionOf(entry.observation);
    if (kind === "blocked") blocked.add(session);
    if (kind === "prompt") blocked.delete(session);
    return { entry, worth: kind === "activity" ? Number(blocked.has(session)) : kind === "prompt" ? 2 : 3 };
  });
  return worth
    .sort((a, b) => a.worth - b.worth)
    .slice(0, count)
    .map(({ entry }) => entry);
}

/** The courier's side of the spool. Only the holder of the lock may open it. */
export class Queue {
  entries: Numbered[] = [];
  readonly #home: string;
  readonly #limit: number;
  #numbering: Numbering = { v: SPOOL_FORMAT, spool: randomUUID(), reserved: 0 };
  #next = 0;

  constructor(home: string, limit: number = SPOOL_LIMIT) {
    this.#home = home;
    this.#limit = limit;
  }

  get id(): string {
    return this.#numbering.spool;
  }

  open(): void {
    for (const folder of ["incoming", "queue"] as const) makeFolder(pathOf(this.#home, folder));
    const saved = readJson<Numbering>(pathOf(this.#home, "numbering"));
    if (saved?.v === SPOOL_FORMAT) this.#numbering = saved;
    else this.#reserve(0);
    this.entries = namesIn(pathOf(this.#home, "queue")).flatMap((name) => {
      const entry = this.#read("queue", name);
      return entry ? { ...entry, seq: Number(name) } : [];
    });
    // The clock is a floor, so that a home folder restored from a backup does not repeat numbers either.
    this.#next = Math.max(this.#numbering.reserved, (this.entries.at(-1)?.seq ?? 0) + 1, Date.now());
  }

  /** Numbers what has come in, in order. One rename moves each entry, so it is always in exactly one folder. */
  claim(): Numbered[] {
    const incoming = pathOf(this.#home, "incoming");
    const newest = namesIn(incoming).at(-1);
    if (newest === undefined) return [];
    const claimed: Numbered[] = [];
    // A listing can miss a file made meanwhile and show a later one. A second listing has all before the first's newest.
    for (const name of namesIn(incoming).filter((each) => each <= newest)) {
      const entry = this.#read("incoming", name);
      if (!entry) continue;
      if (this.#next >= this.#numbering.reserved) this.#reserve(this.#next + BLOCK);
      const seq = this.#next++;
      unlessGone(() => renameSync(pathOf(this.#home, "incoming", name), pathOf(this.#home, "queue", nameOf(seq))));
      const numbered = { ...entry, seq };
      claimed.push(numbered);
      this.entries.push(numbered);
    }
    return claimed;
  }

  /** Makes room for a while when the spool is over its limit. */
  trim(): void {
    const excess = this.entries.length - this.#limit;
    if (excess <= 0) return;
    const activity = this.entries.filter(({ observation }) => observation.kind === "activity").length;
    const count = Math.max(excess, Math.min(activity, Math.ceil(this.#limit / 10)));
    const dropped = count <= activity ? "of tool activity" : "entries, the oldest";
    log(this.#home, "spool", `it is full at ${this.#limit} entries. Dropped ${count} ${dropped}.`);
    this.remove(leastNeeded(this.entries, count));
  }

  remove(entries: readonly Numbered[]): void {
    const gone = new Set(entries.map(({ seq }) => seq));
    for (const seq of gone) rmSync(pathOf(this.#home, "queue", nameOf(seq)), { force: true });
    this.entries = this.entries.filter(({ seq }) => !gone.has(seq));
  }

  #reserve(reserved: number): void {
    writeJson(pathOf(this.#home, "numbering"), { ...this.#numbering, reserved }, { flush: true });
    this.#numbering.reserved = reserved;
  }

  #read(folder: "incoming" | "queue", name: string): Entry | undefined {
    const path = pathOf(this.#home, folder, name);
    const entry = readEntry(path);
    if (entry?.v === SPOOL_FORMAT && entry.observation?.kind) return entry;
    const kept = pathOf(this.#home, "unreadable", name);
    makeFolder(pathOf(this.#home, "unreadable"));
    unlessGone(() => {
      renameSync(path, kept);
      log(
        this.#home,
        "spool",
        `an entry is damaged, another user's, or in a later version's format. It is kept as ${kept}.`,
      );
    });
    return undefined;
  }
}
