import { randomUUID } from "node:crypto";
import { type Alert, type Session, TIMING, UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { type ClockMove, type Context, dueAt, type Instant, iso, isQuiet, viewOf } from "#rules";
import type { Clock, PlannedMove } from "../clock.ts";
import { Emitter } from "../emitter.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { loadKept } from "../store/kept.ts";
import { loadMachines } from "../store/machines.ts";
import { loadLiveSessions, loadProgress } from "../store/sessions.ts";
import { Board } from "./board.ts";
import { BoardCapacity } from "./capacity.ts";
import { moveTimes } from "./move-times.ts";
import { type CommittedState, Transaction } from "./transaction.ts";

export interface WriterEvents {
  session: Session;
  left: { key: string };
  alert: Alert;
  committed: Transaction;
  clockMoved: ClockMove;
}

interface WriterParts {
  database: Database;
  clock: Clock;
  settings: Pick<Settings, "rules" | "quietHours">;
  destinations: readonly { name: string }[];
  log: Logger;
}

interface Job {
  work(transaction: Transaction): unknown;
  resolve(result: never): void;
  reject(error: unknown): void;
}

/**
 * Makes every change to sessions, machines and alerts. Jobs that arrive together share a commit, and none is answered
 * or published before it is on disk.
 */
export class Writer extends Emitter<WriterEvents> {
  readonly state: CommittedState = {
    board: new Board(),
    capacity: new BoardCapacity(),
    machines: new Map(),
    lastEpisode: 0,
    presentAt: null,
    mutes: [],
    unsavedSessions: new Set(),
    unsavedMachines: new Set(),
  };
  /** Why the last commit failed, until one that writes succeeds. */
  fault: UserError | null = null;
  readonly #parts: WriterParts;
  #jobs: Job[] = [];

  constructor(parts: WriterParts) {
    super(parts.log);
    this.#parts = parts;
  }

  load(): void {
    const { database } = this.#parts;
    this.state.lastEpisode = loadProgress(database).lastEpisode;
    this.state.mutes = loadKept(database, "mutes") ?? [];
    for (const machine of loadMachines(database)) this.state.machines.set(machine.name, machine);
    const context = this.context();
    for (const facts of loadLiveSessions(database)) {
      const session = facts.shown?.left ? null : viewOf(facts);
      this.state.board.put({ facts, session, dueAt: dueAt(facts, context) });
      this.state.capacity.set(facts, session);
    }
  }

  /**
   * The earliest that a work machine can count as silent. After a start or a step of the clock, couriers get time to be
   * heard first.
   */
  get listeningFrom(): Instant {
    return this.#parts.clock.awakeSince + this.#graceMs;
  }

  get #graceMs(): number {
    return Math.min(TIMING.silenceMs, this.#parts.settings.rules.staleAfter || TIMING.silenceMs);
  }

  context(): Context {
    const { clock, settings } = this.#parts;
    const now = clock.now();
    const wall = new Date(clock.wall());
    return {
      rules: settings.rules,
      now,
      wallNow: wall.getTime(),
      quiet: isQuiet(settings.quietHours, wall.getHours() * 60 + wall.getMinutes()),
      mutes: this.state.mutes,
      presentAt: this.state.presentAt,
      awakeSince: clock.awakeSince,
      listeningFrom: this.listeningFrom,
      lastEpisode: this.state.lastEpisode,
      newId: randomUUID,
    };
  }

  /**
   * Runs `work` in the next commit. It may throw a UserError, but only before it changes anything. It may be run twice,
   * so it must have no effect outside the transaction.
   */
  commit<T>(work: (transaction: Transaction) => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.#jobs.push({ work, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  get idle(): boolean {
    return this.#jobs.length === 0;
  }

  flush(): void {
    this.followClock();
    const jobs = this.#jobs;
    this.#jobs = [];
    if (jobs.length > 0) this.#commitGroup(jobs);
  }

  /** After a step of the wall clock, moves the stored times and the gateway's clock together, or neither. */
  followClock(): void {
    const { clock, log } = this.#parts;
    const move = clock.plannedMove();
    if (!move) return;
    const job: Job = {
      work: (transaction) => moveTimes(transaction, this.state.machines.keys(), move),
      resolve: () => {
        log.warn({ from: iso(move.from), to: iso(move.to) }, "the clock was stepped; open waits keep their length");
        this.emit("clockMoved", move);
      },
      reject: (err) => {
        if (err !== this.fault) log.error({ err }, "could not follow a step of the clock; trying again");
      },
    };
    this.#commitGroup([job], move);
  }

  #commitGroup(jobs: Job[], move?: PlannedMove): void {
    const { database, destinations, clock } = this.#parts;
    const moved = move && { now: move.to, awakeSince: move.to, listeningFrom: move.to + this.#graceMs };
    const context = { ...this.context(), ...moved };
    const transaction = new Transaction({ database, state: this.state, context, destinations });
    let answers: (() => void)[];
    try {
      answers = database.write(() => {
        const results = jobs.map((job) => runJob(job, transaction));
        transaction.finish();
        return results;
      });
    } catch (error) {
      transaction.abandon();
      this.#fail(jobs, error);
      return;
    }
    if (move) clock.move(move);
    this.#remember(transaction);
    for (const answer of answers) answer();
  }

  #fail(jobs: Job[], error: unknown): void {
    if (error instanceof UserError) {
      if (!this.fault) this.#parts.log.error(error.message);
      this.fault = error;
    } else if (jobs.length > 1) {
      // A bug in one job must not cost the others their commit.
      for (const job of jobs) this.#commitGroup([job]);
      return;
    }
    for (const job of jobs) job.reject(error);
  }

  #remember(transaction: Transaction): void {
    const { state } = this;
    const { board } = state;
    if (this.fault && transaction.durable) {
      this.#parts.log.info("the database takes writes again");
      this.fault = null;
    }
    state.lastEpisode = transaction.context.lastEpisode;
    state.presentAt = transaction.context.presentAt;
    state.mutes = transaction.context.mutes ?? [];
    for (const [name, machine] of transaction.machines) {
      state.machines.set(name, machine);
      state.unsavedMachines[transaction.durable ? "delete" : "add"](name);
    }
    for (const live of transaction.changes) {
      const { key } = live.facts;
      const before = board.get(key)?.session;
      board.put(live);
      if (!live.session && before) this.emit("left", { key });
      if (live.session && JSON.stringify(live.session) !== JSON.stringify(before)) this.emit("session", live.session);
    }
    for (const key of transaction.sessions.keys()) {
      state.unsavedSessions[transaction.savedSessions.has(key) || !board.get(key) ? "delete" : "add"](key);
    }
    for (const alert of transaction.alerts) this.emit("alert", alert);
    this.emit("committed", transaction);
  }
}

function runJob(job: Job, transaction: Transaction): () => void {
  try {
    const result = job.work(transaction);
    transaction.endJob();
    return () => job.resolve(result as never);
  } catch (error) {
    if (error instanceof UserError) return () => job.reject(error);
    throw error;
  }
}
