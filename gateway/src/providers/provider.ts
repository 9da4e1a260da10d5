import type { AckCommand, Alert, GatewayMessage, ProviderHealth, Session, Summary } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Logger } from "pino";
import type { Access } from "../auth/access.ts";
import type { Throttle } from "../auth/throttle.ts";
import type { TimeSource } from "../clock.ts";
import type { Settings } from "../settings.ts";
import type { SettingsReader } from "../settings-reader.ts";

/** Each fires only once the change is on disk. */
export interface FeedEvents {
  session: Session;
  left: { key: string };
  summary: Summary;
  /** Best effort. What must arrive goes through the outbox. */
  alert: Alert;
  /** The gateway's sign of life, with its time and whether it is quiet hours. Every 30 s. */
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

/**
 * Takes the board or its alerts to somewhere outside the gateway. `start` neither waits for an absent peer nor fails on
 * one.
 */
export interface Provider {
  start(): Promise<void>;
  stop(): Promise<void>;
  health(): ProviderHealth;
}

/** Gives the retained MQTT topics as they are now, the `gateway` message last, and then every change. */
export type Subscribe = (listener: (topic: string, payload: string) => void) => () => void;

/** What the gateway offers every provider. Each takes what it needs. */
export interface ProviderParts {
  feed: Feed;
  /** The feed as an MQTT client would see it, for a provider that can also run apart from the gateway. */
  subscribe: Subscribe;
  /** For a provider whose alerts must arrive: they are stored and retried. Call it from `create`. */
  addDestination(destination: Destination): Pick<Provider, "health">;
  /** Where the provider reads its own settings from. */
  env: Environment;
  settings: Settings;
  access: Access;
  throttle: Throttle;
  time: TimeSource;
  log: Logger;
}

/**
 * What a provider's `definition.ts` exports for list.ts. Every command that reads the settings loads that file, so
 * `create` imports the provider itself only when it is called.
 */
export interface ProviderDefinition {
  /** Reads the provider's settings, or reserves their prefix, so that they are not reported as misspelt. */
  declareSettings?(read: SettingsReader): void;
  create(parts: ProviderParts): Promise<Provider>;
}

/** A provider with nothing to start or stop: one that is not set up, or whose outbox does all the work. */
export function passiveProvider(health: () => ProviderHealth): Provider {
  return { start: async () => {}, stop: async () => {}, health };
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
