import type { AckCommand, Alert, Ask, GatewayMessage, ProviderHealth, Session, Summary } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Logger } from "pino";
import type { Access } from "../auth/access.ts";
import type { Buttons } from "../auth/buttons.ts";
import type { Throttle } from "../auth/throttle.ts";
import type { TimeSource } from "../clock.ts";
import type { Settings } from "../settings.ts";
import type { SettingsReader } from "../settings-reader.ts";
import type { Database } from "../store/database.ts";
import type { Trouble } from "../store/kept.ts";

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
  /** For a provider whose alerts must arrive: they are stored and retried. */
  addDestination(destination: Destination): Delivery;
  /** Resolves once the gateway takes reports. */
  listening: Promise<unknown>;
  /** Where the provider reads its own settings from. */
  env: Environment;
  settings: Settings;
  database: Database;
  access: Access;
  buttons: Buttons;
  /** An ask, if it takes an answer now. */
  findOpenAsk(id: string): Ask | undefined;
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

/** A provider with nothing to start or stop: one that is not set up. */
export function passiveProvider(health: () => ProviderHealth): Provider {
  return { start: async () => {}, stop: async () => {}, health };
}

export type Attempt =
  | { outcome: "delivered" }
  /**
   * With `limit`, the destination wants fewer attempts. With `unreachable`, it never saw this one. With no cause it met
   * an error, which this very alert may have caused.
   */
  | ({ outcome: "retry"; cause?: "limit" | "unreachable"; retryAfterMs?: number } & Trouble)
  | ({ outcome: "refused" } & Trouble);

/** One notification in the place of several results. `type` is that of the most urgent. */
export type ResultSummary = Pick<Alert, "type" | "title" | "text" | "silent">;

/** What a destination can do that shows each alert to the person. */
export interface Phone {
  summarise(summary: ResultSummary, signal: AbortSignal): Promise<Attempt>;
  withdraw(alertId: string, signal: AbortSignal): Promise<Attempt>;
}

/** Where the outbox takes alerts. Each function makes one attempt. */
export interface Destination {
  name: string;
  deliver(alert: Alert, signal: AbortSignal): Promise<Attempt>;
  /** Without this it is a program, which gets every alert, in each session's order. */
  phone?: Phone;
}

/** A destination's outbox, as its provider sees it. */
export interface Delivery {
  health(): ProviderHealth;
  /** Says that the destination is known to work, so that all that waits for it is offered now. */
  recover(): void;
}
