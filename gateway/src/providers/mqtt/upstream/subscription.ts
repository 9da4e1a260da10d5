import { type GatewayMessage, gatewayMessageSchema, messageOf, TIMING, TOPICS } from "@agentbeacon/contract";
import type { MqttClient } from "mqtt";
import type { Logger } from "pino";
import type { BrokerAddress } from "./address.ts";
import { BrokerLink } from "./link.ts";

type Listener = (topic: string, payload: string) => void;

export interface BoardSubscription {
  start(): Promise<void>;
  stop(): Promise<void>;
  /** The retained topics as they are now, the `gateway` message last, and then every change. */
  subscribe(listener: Listener): () => void;
}

/** Follows the board on any broker. When the broker or the gateway falls silent, its topics are cleared. */
export function boardSubscription(address: BrokerAddress, log: Logger): BoardSubscription {
  const retained = new Map<string, string>();
  const listeners = new Set<Listener>();
  let silence: NodeJS.Timeout | undefined;
  let pulse: { message: GatewayMessage; clockOffset: number } | undefined;
  /**
   * A retained `gateway` message may be left from a gateway that is long gone. It is kept here, and believed only once
   * a live message follows it.
   */
  let unproven: GatewayMessage | undefined;

  const tell = (topic: string, payload: string): void => {
    for (const listener of listeners) listener(topic, payload);
  };
  const currentPulse = (): string =>
    pulse ? JSON.stringify({ ...pulse.message, time: new Date(Date.now() + pulse.clockOffset) }) : "";

  function forgetPulse(): void {
    clearTimeout(silence);
    [pulse, unproven] = [undefined, undefined];
    tell(TOPICS.gateway, "");
  }

  function believe(message: GatewayMessage, clockOffset: number): void {
    [pulse, unproven] = [{ message, clockOffset }, undefined];
    clearTimeout(silence);
    silence = setTimeout(() => {
      log.warn(`The gateway has gone silent on ${address.label}. Check that it runs.`);
      forgetPulse();
    }, TIMING.silenceMs);
    tell(TOPICS.gateway, currentPulse());
  }

  function connected(client: MqttClient): void {
    client.on("message", (topic, bytes, { retain }) => {
      const payload = bytes.toString();
      if (topic !== TOPICS.gateway) {
        if (unproven && payload && !retain) believe(unproven, 0);
        if (payload) retained.set(topic, payload);
        else retained.delete(topic);
        return tell(topic, payload);
      }
      try {
        const message = payload ? gatewayMessageSchema.parse(JSON.parse(payload)) : null;
        if (!message?.online) forgetPulse();
        else if (retain) unproven = message;
        else believe(message, Date.parse(message.time) - Date.now());
      } catch (error) {
        log.warn(`Ignored a message on ${topic} that is not the gateway's: ${messageOf(error)}`);
      }
    });
    client
      .subscribeAsync(TOPICS.sessions)
      .then(() => client.subscribeAsync(TOPICS.gateway))
      .catch((error: unknown) => log.warn(`Could not subscribe on ${address.label}: ${messageOf(error)}`));
  }

  function lost(): void {
    forgetPulse();
    for (const topic of retained.keys()) tell(topic, "");
    retained.clear();
  }

  const link = new BrokerLink({ address, log, session: () => ({}), connected, lost });
  return {
    start: () => link.start(),
    stop: () => link.stop(true),
    subscribe(listener) {
      for (const [topic, payload] of retained) listener(topic, payload);
      listener(TOPICS.gateway, currentPulse());
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
