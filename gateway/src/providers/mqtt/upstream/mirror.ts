import { ackCommandSchema, keyOfTopic, LIMITS, messageOf, parseInput, TOPICS } from "@agentbeacon/contract";
import type { MqttClient } from "mqtt";
import type { Logger } from "pino";
import type { Feed } from "../../provider.ts";
import { currentPublications, followPublications, offlinePublication, type Publication } from "../publications.ts";
import { discoveryPublications, eventPublication, statePublication } from "./home-assistant.ts";
import type { Trouble } from "./link.ts";
import { SendQueue } from "./send-queue.ts";
import type { UpstreamSettings } from "./settings.ts";

export interface MirrorOptions {
  client: MqttClient;
  receiveMaximum: number;
  feed: Feed;
  settings: UpstreamSettings;
  log: Logger;
}

/** Finding the most urgent session reads the whole board, so a burst does it only this often. */
const STATE_EVERY_MS = 100;
const OFFLINE_WITHIN_MS = 2000;

/** Makes the broker hold exactly the board, for as long as one connection lasts. */
export class Mirror {
  /** Set while the broker refuses something. */
  trouble: Trouble | null = null;
  readonly #options: MirrorOptions;
  readonly #queue: SendQueue;
  readonly #onBoard = new Set<string>();
  /** Sessions that the broker still retained although they have left the board, and that have been cleared. */
  readonly #leftovers = new Set<string>();
  #stops: (() => void)[] = [];
  #stateTimer: NodeJS.Timeout | undefined;
  #lastState = "";
  #refusedSinceSync = false;
  #sweepAgain = false;
  #afterDrain: (() => void) | undefined;

  constructor(options: MirrorOptions) {
    this.#options = options;
    this.#queue = new SendQueue(options.client, options.receiveMaximum, {
      refused: (topic, error) => this.#refused(topic, error),
      drained: () => this.#drained(),
    });
  }

  start(): void {
    const { client, feed, settings } = this.#options;
    client.on("message", (topic, payload, { retain }) => this.#receive(topic, payload, retain));
    this.#stops = [
      followPublications(feed, (publication) => this.#publish(publication)),
      feed.on("pulse", () => {
        if (this.trouble) this.#sync();
        else if (settings.discovery) this.#sendState(true);
      }),
    ];
    if (settings.discovery) this.#stops.push(feed.on("alert", (alert) => this.#queue.add(eventPublication(alert))));
    this.#sync();
  }

  close(): void {
    for (const stop of this.#stops.splice(0)) stop();
    clearTimeout(this.#stateTimer);
  }

  /** Sends what is left, and that the gateway is going. Says whether the broker took it in time. */
  publishOffline(): Promise<boolean> {
    this.close();
    return new Promise((resolve) => {
      const timeout = setTimeout(() => resolve(false), OFFLINE_WITHIN_MS);
      this.#afterDrain = () => {
        clearTimeout(timeout);
        resolve(true);
      };
      this.#queue.add(offlinePublication(this.#options.feed));
    });
  }

  #sync(): void {
    const { feed, settings } = this.#options;
    this.#refusedSinceSync = false;
    this.#leftovers.clear();
    this.#subscribe(TOPICS.sessions, 0);
    if (settings.commands) this.#subscribe(TOPICS.ack, 1);
    if (settings.discovery) this.#subscribe(`${settings.discovery}/status`, 1);
    for (const publication of currentPublications(feed)) {
      if (publication.topic !== TOPICS.gateway) this.#publish(publication);
    }
    this.#announce();
    // Subscribers hear that the gateway is back only after the board has been put right.
    this.#afterDrain = () =>
      this.#publish({ topic: TOPICS.gateway, payload: JSON.stringify(feed.pulse()), retain: true });
  }

  #announce(): void {
    const { settings } = this.#options;
    if (!settings.discovery) return;
    for (const publication of discoveryPublications(settings.discovery, settings.commands))
      this.#queue.add(publication);
    this.#sendState(true);
  }

  /** Sessions are read at QoS 0, because Mosquitto drops what passes its queue of 1,000 at QoS 1. */
  #subscribe(topic: string, qos: 0 | 1): void {
    const { client } = this.#options;
    // `nl` spares us our own messages. `rap` keeps the retain flag on a command that arrives live.
    const flags = client.options.protocolVersion === 5 && { nl: true, rap: topic === TOPICS.ack };
    client.subscribe(topic, { qos, ...flags }, (error) => {
      if (error && client.connected) this.#refused(topic, error);
    });
  }

  #publish(publication: Publication): void {
    const { topic, payload } = publication;
    this.#queue.add(publication);
    if (keyOfTopic(topic) !== null) {
      if (payload) this.#onBoard.add(topic);
      else this.#onBoard.delete(topic);
    } else if (topic !== TOPICS.summary) return;
    if (this.#options.settings.discovery) this.#stateTimer ??= setTimeout(() => this.#sendState(false), STATE_EVERY_MS);
  }

  #sendState(evenIfUnchanged: boolean): void {
    clearTimeout(this.#stateTimer);
    this.#stateTimer = undefined;
    const state = statePublication(this.#options.feed);
    if (evenIfUnchanged || state.payload !== this.#lastState) this.#queue.add(state);
    this.#lastState = state.payload;
  }

  #receive(topic: string, payload: Buffer, retain: boolean): void {
    if (this.#stops.length === 0) return;
    if (topic === TOPICS.ack) void this.#acknowledge(payload, retain);
    else if (keyOfTopic(topic) === null) {
      if (payload.toString() === "online") this.#announce();
    } else if (retain && payload.length > 0 && !this.#onBoard.has(topic) && !this.#leftovers.has(topic)) {
      this.#leftovers.add(topic);
      this.#sweepAgain = true;
      this.#queue.add({ topic, payload: "", retain: true });
    }
  }

  async #acknowledge(payload: Buffer, retain: boolean): Promise<void> {
    const { feed, log } = this.#options;
    // An empty message is how a retained one is removed.
    if (payload.length === 0) return;
    try {
      if (retain) throw new Error("it is retained, and would act again at every reconnection");
      if (payload.length > LIMITS.mqttPacketBytes) throw new Error(`it is over ${LIMITS.mqttPacketBytes} bytes`);
      await feed.acknowledge(parseInput(ackCommandSchema, JSON.parse(new TextDecoder().decode(payload))));
    } catch (error) {
      log.warn(`Ignored a command on ${TOPICS.ack}: ${messageOf(error)}`);
    }
  }

  #drained(): void {
    // A broker may cut a long replay short. So subscribe again, until the replay shows no more retained sessions that
    // have left the board.
    if (this.#sweepAgain) this.#subscribe(TOPICS.sessions, 0);
    this.#sweepAgain = false;
    if (!this.#refusedSinceSync) this.trouble = null;
    const afterDrain = this.#afterDrain;
    this.#afterDrain = undefined;
    afterDrain?.();
  }

  #refused(topic: string, error: Error): void {
    this.#refusedSinceSync = true;
    if (this.trouble) return;
    const { address, discovery } = this.#options.settings;
    this.trouble = {
      detail: `The broker at ${address.label} did not take ${topic}: ${error.message}.`,
      remedy: `Let this user read and write agentbeacon/#${discovery ? ` and ${discovery}/#` : ""} there.`,
    };
    this.#options.log.warn(`${this.trouble.detail} ${this.trouble.remedy}`);
  }
}
