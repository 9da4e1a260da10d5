import { writeJson } from "#files";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { outgoing } from "../privacy/outgoing.ts";
import { settingsOrCautious } from "../settings.ts";
import { type NumberedEntry, SPOOL_FORMAT, SPOOL_LIMIT, sessionOf } from "../spool/entry.ts";
import { chooseDropped, excessOf, ownersOf, WORTH } from "../spool/overflow.ts";
import { Queue } from "../spool/queue.ts";
import { openQuestions } from "./open-questions.ts";
import { keepPast, pastAround } from "./past.ts";
import { readWatches, type SavedWatches } from "./saved-watches.ts";
import { lastWordOnStop } from "./transcript-reader.ts";
import { follow, type Recap, type Watch, type Watches } from "./watches.ts";

/** Runs one duty. If it fails, as a write to a full disk does, that is logged and the others go on. */
export type Guard = <T>(duty: string, action: () => T) => T | undefined;

/** All that a courier knows of its spool: the entries that wait, and the sessions that they are about. */
export class Backlog {
  readonly queue: Queue;
  readonly watches: Watches = new Map();
  readonly #spool: Spool;
  readonly #guarded: Guard;
  readonly #limit: number;
  readonly #routine = new WeakSet<NumberedEntry>();
  /** `ended` entries of sessions that were never seen to begin, such as one that an agent started ahead of use. */
  readonly strayEnds = new WeakSet<NumberedEntry>();
  #through = 0;

  constructor(spool: Spool, guarded: Guard, limit: number = SPOOL_LIMIT) {
    this.queue = new Queue(spool);
    this.#spool = spool;
    this.#guarded = guarded;
    this.#limit = limit;
  }

  open(): void {
    this.queue.open();
    const { through, watches, needed } = readWatches(this.#spool);
    for (const watch of watches) this.watches.set(sessionOf(watch), watch);
    this.#through = through;
    const isNeeded = needed && new Set(needed);
    for (const entry of this.queue.entries) {
      if (entry.seq > through) this.#follow(entry);
      else if (isNeeded?.has(entry.seq) === false) this.#routine.add(entry);
    }
    if (this.#through > through) this.#save();
  }

  /** Takes in what hooks have left, and returns it. */
  takeIn(): NumberedEntry[] {
    const claimed: NumberedEntry[] = [];
    this.#guarded("spool", () => this.#claim(claimed));
    if (claimed.length === 0) return claimed;
    this.#save();
    this.#guarded("spool", () => this.#keepToLimit());
    return claimed;
  }

  stopWatching(watch: Watch): void {
    this.watches.delete(sessionOf(watch));
    this.#guarded("past sessions", () => keepPast(this.#spool, watch));
    this.#save();
  }

  /** Drops routine tool activity that a later entry repeats, so that no dialog waits behind it. */
  thin(spared: ReadonlySet<number>): void {
    const kindOf = ({ observation }: NumberedEntry): string =>
      `${sessionOf(observation)} ${!observation.actor} ${"finished" in observation && observation.finished}`;
    const routine = this.queue.entries.filter((entry) => this.#routine.has(entry));
    const latest = new Map(routine.map((entry) => [kindOf(entry), entry]));
    this.queue.remove(routine.filter((entry) => latest.get(kindOf(entry)) !== entry && !spared.has(entry.seq)));
  }

  /**
   * The observations to resend to a gateway that confirmed all up to `confirmed`, but now has only those up to
   * `through`.
   */
  forgotten(through: number, confirmed: number): Recap {
    const live = [...this.watches.values()].flatMap(({ recap }) => recap);
    // Include ended sessions: one whose end is still in the queue is no longer watched, but the gateway needs its
    // beginning.
    const all = [...live, ...pastAround(this.#spool, through), ...pastAround(this.#spool, confirmed)];
    const lost = new Map(all.filter(({ seq }) => seq > through && seq <= confirmed).map((item) => [item.seq, item]));
    return [...lost.values()].sort((a, b) => a.seq - b.seq);
  }

  /** Adds to `claimed`. The first `putBack` entries are the courier's own, and need no second check. */
  #claim(claimed: NumberedEntry[], putBack = 0): void {
    const firstNew = claimed.length + putBack;
    for (const entry of this.queue.claim()) {
      const count = claimed.length >= firstNew && this.#guarded("last Stop", () => this.#putLastWordAhead(entry));
      if (count) {
        this.#claim(claimed, count);
        return;
      }
      this.#follow(entry);
      claimed.push(entry);
    }
  }

  /**
   * If the entry ends a session whose last Stop the transcript corrects, puts the correction and then the entry back at
   * the head of what is incoming, so that they are numbered in that order. Returns how many it has put there.
   */
  #putLastWordAhead(entry: NumberedEntry): number {
    const { seq, ...end } = entry;
    const watch = this.watches.get(sessionOf(end.observation));
    if (!watch || end.observation.actor || !["ended", "run_ended"].includes(end.observation.kind)) return 0;
    const word = lastWordOnStop(watch, end.observation);
    if (word.length === 0) return 0;
    const { sendText } = settingsOrCautious(this.#spool.home, watch.env);
    const entries = [...word.map((each) => ({ v: SPOOL_FORMAT, observation: outgoing(each, sendText) })), end];
    // Hooks name their entries by the time, so these names sort before any of theirs.
    for (const [index, each] of entries.entries())
      writeJson(pathIn(this.#spool, "incoming", `${"0".repeat(15)}-${seq}-${index}.${each.observation.kind}`), each);
    this.queue.remove([entry]);
    return entries.length;
  }

  #follow(entry: NumberedEntry): void {
    const { observation } = entry;
    if (observation.kind === "ended" && !this.watches.has(sessionOf(observation))) this.strayEnds.add(entry);
    this.#through = entry.seq;
    const { routine, over } = this.#guarded("watches", () => follow(this.watches, entry)) ?? {};
    if (routine) this.#routine.add(entry);
    if (over) this.#guarded("past sessions", () => keepPast(this.#spool, over));
  }

  #save(): void {
    const needed = this.queue.entries.filter((entry) => !this.#routine.has(entry)).map(({ seq }) => seq);
    const saved: SavedWatches = {
      v: SPOOL_FORMAT,
      through: this.#through,
      watches: [...this.watches.values()],
      needed,
    };
    this.#guarded("watches", () => writeJson(pathIn(this.#spool, "watches"), saved));
  }

  #keepToLimit(): void {
    const { entries } = this.queue;
    const excess = excessOf(entries.length, this.#limit);
    if (excess === 0) return;
    const questions = openQuestions(entries);
    const worthOf = (entry: NumberedEntry): number => {
      if (this.#routine.has(entry)) return WORTH.routine;
      if (questions.has(entry)) return WORTH.question;
      return entry.observation.kind === "prompt" ? WORTH.prompt : WORTH.news;
    };
    const candidates = entries.map((entry) => ({ entry, owners: ownersOf(entry.observation), worth: worthOf(entry) }));
    const dropped = chooseDropped(candidates, excess);
    const payers = new Set(
      dropped.flatMap(({ entry, worth }) => (worth > WORTH.routine ? entry.observation.agent : [])),
    );
    const what = payers.size > 0 ? `reports of ${[...payers].slice(0, 5).join(", ")}` : "of routine tool activity";
    log(this.#spool.home, "spool", `it is full at ${this.#limit} entries. Dropped ${excess} ${what}.`);
    this.queue.remove(dropped.map(({ entry }) => entry));
  }
}
