import { type Alert, LIMITS, type Session, UserError } from "@agentbeacon/contract";
import {
  apply,
  type Context,
  differsBeyondHeardAt,
  dueAt,
  type Effects,
  type Facts,
  type Input,
  type Instant,
  type Mute,
  titleOf,
  viewOf,
} from "#rules";
import type { Database } from "../store/database.ts";
import { saveEvent } from "../store/history.ts";
import { saveKept } from "../store/kept.ts";
import { type Machine, saveMachine } from "../store/machines.ts";
import { type QueuedAlert, queueAlert } from "../store/outbox.ts";
import { loadSession, saveHandle, saveProgress, saveSession } from "../store/sessions.ts";
import { saveSpans } from "../store/spans.ts";
import { type Board, isLive, type LiveSession } from "./board.ts";
import type { BoardCapacity } from "./capacity.ts";

/** What the gateway knows as of its last commit. */
export interface CommittedState {
  board: Board;
  /** Unlike the other fields, this is updated during a transaction, and is rolled back if the commit fails. */
  capacity: BoardCapacity;
  machines: Map<string, Machine>;
  lastEpisode: number;
  presentAt: Instant | null;
  mutes: readonly Mute[];
  /**
   * The sessions and machines whose only unsaved change is when they were last heard. That is written once a minute, to
   * spare the SD card.
   */
  unsavedSessions: Set<string>;
  unsavedMachines: Set<string>;
}

interface TransactionParts {
  database: Database;
  state: CommittedState;
  context: Context;
  destinations: readonly { name: string }[];
}

function boardFull({ machine }: Facts): UserError {
  return new UserError(
    `the board of ${machine} is full at ${LIMITS.sessionsPerMachine} sessions, and this one would push an open question off it, so it was not stored. ` +
      "Stop whatever makes so many sessions, or give its reports one sessionId. `agentbeacon ack --all` makes room.",
    "board_full",
  );
}

/**
 * The changes of one commit. The committed state takes them over only once they are on disk, so a failed commit leaves
 * nothing behind.
 */
export class Transaction {
  readonly database: Database;
  readonly context: Context;
  readonly sessions = new Map<string, LiveSession>();
  readonly machines = new Map<string, Machine>();
  /**
   * Each changed session as it was at the end of each job. The steps within a job, such as those of a backlog, are
   * never published.
   */
  readonly changes: LiveSession[] = [];
  readonly alerts: Alert[] = [];
  readonly queuedAlerts: QueuedAlert[] = [];
  /** The sessions that have reported the same as before. */
  readonly repeated = new Set<string>();
  readonly savedSessions = new Set<string>();
  #durable = false;
  readonly #state: CommittedState;
  readonly #destinations: readonly { name: string }[];
  readonly #touched = new Set<string>();

  constructor({ database, state, context, destinations }: TransactionParts) {
    this.database = database;
    this.context = context;
    this.#state = state;
    this.#destinations = destinations;
  }

  /** False when only "last heard" times have changed, which are not written yet. */
  get durable(): boolean {
    return this.#durable;
  }

  facts(key: string): Facts | undefined {
    return (
      (this.sessions.get(key) ?? this.#state.board.get(key))?.facts ?? loadSession(this.database, key, this.context.now)
    );
  }

  *liveSessions(): Generator<LiveSession> {
    for (const live of this.#state.board.all()) if (!this.sessions.has(live.facts.key)) yield live;
    yield* this.sessions.values();
  }

  machine(name: string): Machine {
    const unheard: Machine = { name, heardAt: 0, beatAt: null, silent: false, spools: [] };
    return this.machines.get(name) ?? this.#state.machines.get(name) ?? unheard;
  }

  changeMachine(name: string, changes: Partial<Machine>): void {
    this.machines.set(name, { ...this.machine(name), ...changes });
  }

  setMutes(mutes: Mute[]): void {
    this.context.mutes = mutes;
    saveKept(this.database, "mutes", mutes);
    this.saveNow();
  }

  /** Runs one input through the rules. If the rules or a full board refuse it, nothing has changed. */
  apply(before: Facts, input: Input): Effects {
    const { database, context } = this;
    const effects = apply(before, input, context);
    const { facts } = effects;
    const session = effects.onBoard ? effects.session : null;
    const evicted = session && this.#state.capacity.sessionToEvict(facts, session);
    // On a full board, only a report or an observation is refused. A deadline or a wait's result cannot be, so it
    // alerts, and then its session is evicted again.
    if (evicted === facts.key && (input.kind === "report" || input.kind === "observation")) throw boardFull(facts);
    context.lastEpisode = effects.lastEpisode;
    context.presentAt = effects.presentAt;

    for (const row of effects.history) {
      if (row.action === "repeated") this.repeated.add(facts.key);
      const hasNoDestination = row.action === "queued" && this.#destinations.length === 0;
      const saved = hasNoDestination ? { ...row, action: "dropped", detail: "No webhook is set." } : row;
      saveEvent(database, { ...facts, title: titleOf(facts) }, saved);
    }
    saveSpans(database, before, effects, input.kind === "observation" ? input.at : context.now);
    for (const handle of effects.handles) saveHandle(database, facts.key, handle, context.now);
    for (const raised of effects.alerts) {
      this.alerts.push(raised.alert);
      for (const { name } of this.#destinations)
        this.queuedAlerts.push(queueAlert(database, raised, name, context.now));
    }
    if (effects.history.length > 0 || differsBeyondHeardAt(before, facts)) this.savedSessions.add(facts.key);
    this.#put(facts, session);
    if (evicted) this.apply(this.facts(evicted) as Facts, { kind: "evict" });
    return effects;
  }

  /** Replaces a session's facts, with no rule applied and nothing in history. */
  rewrite(facts: Facts): void {
    this.savedSessions.add(facts.key);
    this.#put(facts, facts.shown?.left ? null : viewOf(facts));
  }

  /** Writes the machines and the time, even if no session has changed. */
  saveNow(): void {
    this.#durable = true;
  }

  /** Rolls back the board's capacity after a commit that failed. */
  abandon(): void {
    const { board, capacity } = this.#state;
    for (const [key, { facts }] of this.sessions) {
      const before = board.get(key);
      capacity.set(before?.facts ?? facts, before?.session ?? null);
    }
  }

  /** Adds the unsaved "last heard" times of sessions and machines to this commit. */
  saveUnsaved(): void {
    for (const key of this.#state.unsavedSessions) {
      const live = this.sessions.get(key) ?? this.#state.board.get(key);
      if (!live) continue;
      this.sessions.set(key, live);
      this.savedSessions.add(key);
    }
    for (const name of this.#state.unsavedMachines) this.changeMachine(name, {});
    this.#durable ||= this.machines.size > 0;
  }

  endJob(): void {
    for (const key of this.#touched) this.changes.push(this.sessions.get(key) as LiveSession);
    this.#touched.clear();
  }

  /** The last writes before the commit. */
  finish(): void {
    this.#durable ||= this.savedSessions.size > 0;
    if (!this.#durable) return;
    const { database, context } = this;
    for (const [key, live] of this.sessions) {
      if (this.savedSessions.has(key)) saveSession(database, live.facts, isLive(live), context.now);
    }
    for (const machine of this.machines.values()) saveMachine(database, machine);
    saveProgress(database, { lastEpisode: context.lastEpisode, lastTime: context.now });
  }

  #put(facts: Facts, session: Session | null): void {
    this.sessions.set(facts.key, { facts, session, dueAt: dueAt(facts, this.context) });
    this.#state.capacity.set(facts, session);
    this.#touched.add(facts.key);
  }
}
