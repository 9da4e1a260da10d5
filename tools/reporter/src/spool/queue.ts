import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";
import { makeFolder, namesIn, parseWhole, readJson, unlessGone, writeJson } from "#files";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { type NumberedEntry, type Numbering, SPOOL_FORMAT, type SpoolEntry } from "./entry.ts";

/** Numbers rise by uneven steps of up to this, so that two copies of a spool do not go on with the same ones. */
const LONGEST_STEP = 1000;

/** Numbers are reserved on disk in blocks, before they are used, so that a kill leaves a gap and never a repeat. */
const BLOCK = 1000 * LONGEST_STEP;

function nameOf(seq: number): string {
  return String(seq).padStart(16, "0");
}

/**
 * An entry that can never be read, such as root's after a `sudo`, counts as damaged, or it would hold up all later
 * ones.
 */
function readEntry(path: string): SpoolEntry | undefined {
  try {
    return parseWhole(readFileSync(path, "utf8"));
  } catch (error) {
    if (["ENOENT", "EACCES", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** The courier's side of the spool. Only the holder of the lock may open it. */
export class Queue {
  entries: NumberedEntry[] = [];
  readonly #spool: Spool;
  #numbering: Numbering = { v: SPOOL_FORMAT, spool: randomUUID(), reserved: 0, confirmed: -1 };
  #last = 0;

  constructor(spool: Spool) {
    this.#spool = spool;
  }

  get id(): string {
    return this.#numbering.spool;
  }

  /** The last number that the gateway has confirmed, or -1. */
  get confirmed(): number {
    return this.#numbering.confirmed ?? -1;
  }

  open(): void {
    for (const folder of ["incoming", "queue"] as const) makeFolder(pathIn(this.#spool, folder));
    const saved = readJson<Numbering>(pathIn(this.#spool, "numbering"));
    if (saved?.v === SPOOL_FORMAT) this.#numbering = saved;
    else this.#save({});
    this.entries = namesIn(pathIn(this.#spool, "queue")).flatMap((name) => {
      const entry = this.#read("queue", name);
      return entry ? { ...entry, seq: Number(name) } : [];
    });
    // Never number below the current time, so that numbers still rise if the numbering file was lost.
    this.#last = Math.max(this.#numbering.reserved, this.entries.at(-1)?.seq ?? 0, Date.now());
  }

  /** Numbers what has come in, in order. One rename moves each entry, so it is always in exactly one folder. */
  *claim(): Generator<NumberedEntry> {
    const incoming = pathIn(this.#spool, "incoming");
    const newest = namesIn(incoming).at(-1);
    if (newest === undefined) return;
    // List twice. One listing can miss a file written during it and still show a later one; the second has every file
    // up to the first's newest.
    for (const name of namesIn(incoming).filter((each) => each <= newest)) {
      const entry = this.#read("incoming", name);
      if (!entry) continue;
      // Take the step from the clock, not from random numbers: a virtual machine cloned while running would draw the
      // same ones as its original.
      const seq = this.#last + 1 + (Math.floor(performance.now() * 1000) % LONGEST_STEP);
      if (seq >= this.#numbering.reserved) this.#save({ reserved: seq + BLOCK });
      this.#last = seq;
      unlessGone(() => renameSync(pathIn(this.#spool, "incoming", name), pathIn(this.#spool, "queue", nameOf(seq))));
      const numbered = { ...entry, seq };
      this.entries.push(numbered);
      yield numbered;
    }
  }

  /** The gateway has all up to this number. */
  confirm(through: number): void {
    try {
      if (through > this.confirmed) {
        this.#numbering.confirmed = through;
        this.#save({}, { flush: false });
      }
    } finally {
      this.remove(this.entries.filter(({ seq }) => seq <= through));
    }
  }

  /** Goes on under a new id, because the gateway has had numbers under the old one that did not come from here. */
  takeNewId(): void {
    // An older version did not save `confirmed`. Without it, the mismatch does not prove that the spool was copied.
    const copiedAt = this.#numbering.confirmed === undefined ? undefined : Date.now();
    this.#save({ spool: randomUUID(), confirmed: -1, copiedAt });
    if (copiedAt) log(this.#spool.home, "spool", "a copy of this home folder reports too. This one has a new id now.");
  }

  remove(entries: readonly NumberedEntry[]): void {
    const gone = new Set(entries.map(({ seq }) => seq));
    for (const seq of gone) rmSync(pathIn(this.#spool, "queue", nameOf(seq)), { force: true });
    this.entries = this.entries.filter(({ seq }) => !gone.has(seq));
  }

  #save(changes: Partial<Numbering>, { flush } = { flush: true }): void {
    const numbering = { ...this.#numbering, ...changes };
    writeJson(pathIn(this.#spool, "numbering"), numbering, { flush });
    this.#numbering = numbering;
  }

  #read(folder: "incoming" | "queue", name: string): SpoolEntry | undefined {
    const path = pathIn(this.#spool, folder, name);
    const entry = readEntry(path);
    if (entry?.v === SPOOL_FORMAT && entry.observation?.kind) return entry;
    const kept = pathIn(this.#spool, "unreadable", name);
    makeFolder(pathIn(this.#spool, "unreadable"));
    unlessGone(() => {
      renameSync(path, kept);
      const problem = `an entry is damaged, another user's, or in a later version's format. It is kept as ${kept}.`;
      log(this.#spool.home, "spool", problem);
    });
    return undefined;
  }
}
