import { TOPICS } from "@agentbeacon/contract";
import type { Client, Subscription } from "aedes";
import type { Publication } from "./publications.ts";

const REPLAY_AT_ONCE = 32;
const REFUSED = 128;

function matchesFilter(filter: string, topic: string): boolean {
  const levels = topic.split("/");
  const wanted = filter.split("/");
  const open = wanted.at(-1) === "#";
  if (open) wanted.pop();
  const fits = open ? levels.length >= wanted.length : levels.length === wanted.length;
  return fits && wanted.every((level, index) => level === "+" || level === levels[index]);
}

function qosFor(subscriptions: Subscription[], topic: string): 0 | 1 | null {
  const matching = subscriptions.filter((subscription) => matchesFilter(subscription.topic, topic));
  return matching.length === 0 ? null : matching.some(({ qos }) => qos > 0) ? 1 : 0;
}

function send(client: Client, { topic, payload, retain }: Publication, qos: 0 | 1): Promise<void> {
  // The replay has a broker id of its own: aedes drops a packet numbered below one that it has sent under the same id.
  const packet = { cmd: "publish", topic, payload, qos, retain, dup: false, brokerId: "replay" } as const;
  // A failed write closes the client, which is where it is logged.
  return new Promise((resolve) => client.publish(packet, () => resolve()));
}

/**
 * The retained topics. aedes replays its own from a snapshot, so an old value can follow a newer one
 * (https://github.com/moscajs/aedes/issues/994); here each is read at the moment it is sent.
 */
export class Retained {
  readonly payloads = new Map<string, string>();
  readonly #liveGateway: () => Publication;
  readonly #clients = new WeakMap<Client, { replays: Promise<void>; gatewayQos: 0 | 1 | null }>();

  constructor(liveGateway: () => Publication) {
    this.#liveGateway = liveGateway;
  }

  keep({ topic, payload, retain }: Publication): void {
    if (retain && payload) this.payloads.set(topic, payload);
    else if (retain) this.payloads.delete(topic);
  }

  /**
   * Sends the retained topics that the new subscriptions match, then a `gateway` message without the retain flag, which
   * tells the client that the replay is over.
   */
  replayTo(client: Client, requested: Subscription[]): void {
    const subscriptions = requested.filter(({ qos }) => (qos as number) !== REFUSED);
    const state = this.#clients.get(client) ?? { replays: Promise.resolve(), gatewayQos: null };
    this.#clients.set(client, state);
    state.replays = state.replays.then(async () => {
      const topics = [...this.payloads.keys()].filter((topic) => qosFor(subscriptions, topic) !== null);
      while (topics.length > 0 && !client.closed) {
        await Promise.all(
          topics.splice(0, REPLAY_AT_ONCE).map((topic) => {
            const payload = this.payloads.get(topic);
            return payload && send(client, { topic, payload, retain: true }, qosFor(subscriptions, topic) ?? 0);
          }),
        );
      }
      state.gatewayQos = qosFor(subscriptions, TOPICS.gateway) ?? state.gatewayQos;
      if (state.gatewayQos !== null && !client.closed) await send(client, this.#liveGateway(), state.gatewayQos);
    });
  }
}
