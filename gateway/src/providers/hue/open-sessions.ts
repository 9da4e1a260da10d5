import { gatewayMessageSchema, keyOfTopic, sessionSchema, TOPICS } from "@agentbeacon/contract";
import type { OpenSession } from "./indication.ts";

const wanted = sessionSchema.pick({
  status: true,
  machine: true,
  project: true,
  episode: true,
  since: true,
  acknowledged: true,
  stale: true,
});

/**
 * The sessions that a lamp can show, which are those neither acknowledged nor stale. Built from the retained topics.
 */
export class OpenSessions {
  readonly #sessions = new Map<string, Omit<OpenSession, "beganAt"> & { heardAt: number | null }>();
  #online = false;
  #quiet = false;
  /** How far the gateway's clock is ahead of ours. */
  #clockOffset = 0;

  /**
   * Takes one MQTT message, and returns whether the lamps may need to change. Throws on a payload that is not the
   * gateway's.
   */
  hear(topic: string, payload: string, now: number): boolean {
    if (topic === TOPICS.gateway) {
      const pulse = payload ? gatewayMessageSchema.parse(JSON.parse(payload)) : null;
      this.#online = pulse?.online ?? false;
      this.#quiet = pulse?.quiet ?? false;
      if (pulse?.online) this.#clockOffset = Date.parse(pulse.time) - now;
      // If this machine's clock was put back, `heardAt` is in the future. Pull it back to now, or a failure would stay
      // on the lamp until the clock caught up.
      for (const session of this.#sessions.values()) session.heardAt &&= Math.min(session.heardAt, now);
      return true;
    }
    if (keyOfTopic(topic) === null) return false;
    const session = payload ? wanted.parse(JSON.parse(payload)) : null;
    if (!session || session.acknowledged || session.stale) return this.#sessions.delete(topic);
    const known = this.#sessions.get(topic);
    if (known?.episode === session.episode && known.project === session.project && known.since === session.since)
      return false;
    // Count a result's time on the lamp from its arrival. By its own time, one that arrives late might never be shown.
    const heardAt = this.#online ? now : null;
    this.#sessions.set(topic, { ...session, heardAt: known?.episode === session.episode ? known.heardAt : heardAt });
    return true;
  }

  /** None while the gateway is away, and none in quiet hours. */
  open(): OpenSession[] {
    if (!this.#online || this.#quiet) return [];
    return Array.from(this.#sessions.values(), (session) => ({
      ...session,
      beganAt: session.heardAt ?? Date.parse(session.since) - this.#clockOffset,
    }));
  }
}
