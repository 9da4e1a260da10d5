import { EventEmitter } from "node:events";
import { byUrgency, RANK_SETTLED, rankOf, STATUSES, sessionKey } from "@agentbeacon/contract";
import { pino } from "pino";
import { vi } from "vitest";

/** Retries an assertion until it holds. Unlike `expect.poll`, it works in concurrent tests. */
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

/** A board that a test sets directly, for what a provider does with it. */
export class ScriptedFeed {
  acknowledged = [];
  #quiet = false;
  #events = new EventEmitter();
  #sessions = new Map();
  #episode = 0;

  set(sessionId, status, fields = {}) {
    const identity = { machine: fields.machine ?? "MB16", agent: "codex", sessionId };
    const time = new Date().toISOString();
    const flags = { acknowledged: false, stale: false, ended: false, ...fields };
    const session = {
      v: 1,
      key: sessionKey(identity),
      ...identity,
      ...{ status, reason: null, rank: rankOf(status, flags), episode: ++this.#episode },
      ...{ project: null, branch: null, task: null, message: null, since: time, updatedAt: time, wait: null },
      ...flags,
    };
    this.#sessions.set(sessionId, session);
    this.#events.emit("session", session);
    this.#events.emit("summary", this.summary());
    return session;
  }

  remove(sessionId) {
    const { key } = this.#sessions.get(sessionId);
    this.#sessions.delete(sessionId);
    this.#events.emit("left", { key });
    this.#events.emit("summary", this.summary());
  }

  alert(session) {
    const text = { title: `codex ${session.status}`, text: session.message ?? "" };
    this.#events.emit("alert", {
      v: 1,
      id: "a1",
      type: session.status,
      at: session.since,
      silent: false,
      ...text,
      session,
    });
  }

  beat(quiet = false) {
    this.#quiet = quiet;
    this.#events.emit("pulse", this.pulse());
  }

  sessions() {
    return [...this.#sessions.values()].sort(byUrgency);
  }

  summary() {
    const counts = Object.fromEntries(STATUSES.map((status) => [status, 0]));
    for (const { rank, status } of this.#sessions.values()) if (rank < RANK_SETTLED) counts[status]++;
    return { v: 1, status: STATUSES.find((status) => counts[status] > 0) ?? null, counts, deliveryFailing: false };
  }

  pulse() {
    return { v: 1, online: true, time: new Date().toISOString(), quiet: this.#quiet, utcOffset: 0 };
  }

  on(name, listener) {
    this.#events.on(name, listener);
    return () => this.#events.off(name, listener);
  }

  async acknowledge(command) {
    this.acknowledged.push(command);
    return [];
  }
}

/** A logger, and the warnings that it has been given. */
export function warningLog() {
  const warnings = [];
  return { warnings, log: pino({ level: "warn" }, { write: (line) => warnings.push(JSON.parse(line).msg) }) };
}
