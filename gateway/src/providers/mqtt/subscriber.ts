import type { Writable } from "node:stream";
import { LIMITS, TOPICS } from "@agentbeacon/contract";
import { PacedWriter, PIECE_BYTES } from "../../paced-writer.ts";
import type { Publication } from "./publications.ts";
import { type Delivery, PublishPackets, type QoS } from "./publish-packets.ts";
import { PublishQueue } from "./publish-queue.ts";

const AT_ONCE = PIECE_BYTES / LIMITS.sessionPayloadBytes;

interface Subscription {
  topic: string;
  qos: number;
}

interface Filter {
  pattern: RegExp;
  qos: QoS;
}

function filterOf({ topic, qos }: Subscription): Filter {
  const source = topic
    .replace(/[^\w/+#]/g, "\\$&")
    .replaceAll("+", "[^/]*")
    .replace(/^#$/, ".*")
    .replace(/\/#$/, "(?:/.*)?");
  return { pattern: new RegExp(`^${source}$`, "s"), qos: qos > 0 ? 1 : 0 };
}

/** The highest of the filters that match, or undefined if none does. */
function qosFor(filters: Iterable<Filter>, topic: string): QoS | undefined {
  let best: QoS | undefined;
  for (const { pattern, qos } of filters) if (best !== 1 && pattern.test(topic)) best = qos;
  return best;
}

/** Sends one client its messages, at its own pace: first what is new, and otherwise the retained topics it asked for. */
export class Subscriber {
  readonly #connection: Writable;
  readonly #retained: ReadonlyMap<string, string>;
  readonly #pulse: () => string;
  readonly #writer: PacedWriter;
  readonly #filters = new Map<string, Filter>();
  readonly #queue = new PublishQueue();
  readonly #packets = new PublishPackets();
  #replays: Generator<Delivery[], Delivery[]>[] = [];
  #isEnding = false;

  /** `retained` has the payloads by topic, and `pulse` gives a fresh one for `gateway`. */
  constructor(connection: Writable, retained: ReadonlyMap<string, string>, pulse: () => string) {
    this.#connection = connection;
    this.#retained = retained;
    this.#pulse = pulse;
    this.#writer = new PacedWriter(connection, () => this.#nextPiece());
  }

  subscribe(subscriptions: readonly Subscription[]): void {
    for (const each of subscriptions) this.#filters.set(each.topic, filterOf(each));
    this.#replays.push(this.#replay(subscriptions.map(({ topic }) => topic)));
    this.#writer.wake();
  }

  unsubscribe(topics: readonly string[]): void {
    for (const topic of topics) this.#filters.delete(topic);
  }

  publish(publication: Publication): void {
    // A live `gateway` message would tell the client that its replay is over. It gets one when that is so.
    if (publication.topic === TOPICS.gateway && this.#replays.length > 0) return;
    if (qosFor(this.#filters.values(), publication.topic) === undefined) return;
    this.#queue.push(publication, this.#retained.size);
    this.#writer.wake();
  }

  /** Sends what is queued and then `last`, and closes the connection. */
  end(last: Publication): Promise<void> {
    this.#replays = [];
    this.#isEnding = true;
    this.publish(last);
    this.#writer.wake();
    return new Promise((resolve) => this.#connection.once("finish", resolve).once("close", resolve));
  }

  #nextPiece(): Buffer | undefined {
    const news = this.#queue.take(AT_ONCE);
    if (news.length > 0) return this.#packets.encode(news.flatMap((each) => this.#live(each)));
    const step = this.#replays[0]?.next();
    if (step?.done) this.#replays.shift();
    if (step) return this.#packets.encode(step.value);
    if (this.#isEnding) this.#connection.end();
    return undefined;
  }

  #live({ topic, payload }: Pick<Publication, "topic" | "payload">): Delivery[] {
    const qos = qosFor(this.#filters.values(), topic);
    return qos === undefined ? [] : [{ topic, payload, retain: false, qos }];
  }

  /**
   * The retained topics that these filters match, then a live `gateway` message, which tells the client that the replay
   * is over. Each payload is read as it is sent, and only while no news waits, so an old value never follows a newer one.
   */
  *#replay(wanted: readonly string[]): Generator<Delivery[], Delivery[]> {
    const topics = [...this.#retained.keys()];
    for (let from = 0; from < topics.length; from += AT_ONCE) {
      const filters = wanted.flatMap((topic) => this.#filters.get(topic) ?? []);
      yield topics.slice(from, from + AT_ONCE).flatMap((topic) => {
        const [qos, payload] = [qosFor(filters, topic), this.#retained.get(topic)];
        return payload && qos !== undefined ? { topic, payload, retain: true, qos } : [];
      });
    }
    return this.#live({ topic: TOPICS.gateway, payload: this.#pulse() });
  }
}
