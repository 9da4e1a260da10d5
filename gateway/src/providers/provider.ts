import type { AckCommand, Alert, GatewayMessage, ProviderHealth, Session, Summary } from "@agentbeacon/contract";

/** Each fires only once the change is on disk. */
export interface FeedEvents {
  session: Session;
  left: { key: string };
  summary: Summary;
  /** Best effort. What must arrive goes through the outbox. */
  alert: Alert;
  /** Every 30 s. */
  pulse: GatewayMessage;
}

/** The board, as a provider sees it. A listener that throws is logged, and hurts no other. */
export interface Feed {
  /** Most urgent first. */
  sessions(): Session[];
  summary(): Summary;
  pulse(): GatewayMessage;
  /** Returns the function that stops listening. */
  on<Name extends keyof FeedEvents>(name: Name, listener: (event: FeedEvents[Name]) => void): () => void;
  acknowledge(command: AckCommand): Promise<Session[]>;
}

/** A way out of the gateway. `start` does not wait for, or fail on, an absent peer. */
export interface Provider {
  start(): Promise<void>;
  stop(): Promise<void>;
  health(): ProviderHealth;
}

export type Attempt =
  | { outcome: "delivered" }
  /** A network error, a 429 or a 5xx. */
  | { outcome: "retry"; why: string; retryAfterMs?: number }
  | { outcome: "refused"; why: string };

/** Where the outbox takes alerts. `deliver` makes one attempt, and `why` holds no secret. */
export interface Destination {
  name: string;
  deliver(alert: Alert, signal: AbortSignal): Promise<Attempt>;
  /** What the person can do when it fails. */
  remedy: string;
}
