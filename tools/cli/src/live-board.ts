import {
  byUrgency,
  type GatewayMessage,
  gatewayMessageSchema,
  keyOfTopic,
  type Session,
  sessionSchema,
  summarySchema,
  TIMING,
  TOPICS,
} from "@agentbeacon/contract";

/** What a subscriber knows of the board, from the topics alone. */
export class LiveBoard {
  deliveryFailing = false;
  readonly #sessions = new Map<string, Session>();
  /** The newest episode of each session, kept over a lost connection. */
  readonly #episodes = new Map<string, number>();
  #connections = 0;
  #news = false;
  #heard: { message: GatewayMessage; at: number } | null = null;

  /** Call on each connection. The broker then resends the current sessions, and any others have left the board. */
  reset(): void {
    this.#sessions.clear();
    this.#connections++;
  }

  /** Whether a session has come to need the person, or has failed, since the last call. Never in quiet hours. */
  takeNews(): boolean {
    const news = this.#news && !this.#heard?.message.quiet;
    this.#news = false;
    return news;
  }

  /** Throws on a payload that is not as the contract says. */
  take(topic: string, payload: string, retained: boolean): void {
    const key = keyOfTopic(topic);
    if (key && payload) this.#put(key, sessionSchema.parse(JSON.parse(payload)), retained);
    else if (key) for (const known of [this.#sessions, this.#episodes]) known.delete(key);
    else if (topic === TOPICS.summary) this.deliveryFailing = summarySchema.parse(JSON.parse(payload)).deliveryFailing;
    else if (topic === TOPICS.gateway && !retained) {
      this.#heard = { message: gatewayMessageSchema.parse(JSON.parse(payload)), at: performance.now() };
    }
  }

  sessions(): Session[] {
    return [...this.#sessions.values()].sort(byUrgency);
  }

  /** The time by the gateway's clock, or by this machine's until the first heartbeat. */
  now(): number {
    return this.#heard ? Date.parse(this.#heard.message.time) + performance.now() - this.#heard.at : Date.now();
  }

  get alive(): boolean {
    return this.#heard?.message.online === true && performance.now() - this.#heard.at < TIMING.silenceMs;
  }

  #put(key: string, session: Session, retained: boolean): void {
    const { status, episode, acknowledged, mutedUntil } = session;
    // What the board held at the start is not news. What came while the connection was lost is.
    const isNew = this.#episodes.get(key) !== episode && !(retained && this.#connections <= 1);
    this.#news ||= isNew && (status === "needs_attention" || status === "failed") && !acknowledged && !mutedUntil;
    this.#episodes.set(key, episode);
    this.#sessions.set(key, session);
  }
}
