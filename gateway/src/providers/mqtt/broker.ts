import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import {
  ackCommandSchema,
  type Health,
  messageOf,
  type ProviderHealth,
  parseInput,
  RIGHTS,
  TOPICS,
} from "@agentbeacon/contract";
import { Aedes, type AedesOptions, type AuthenticateError, type Client } from "aedes";
import type { Logger } from "pino";
import type { Access, Caller } from "../../auth/access.ts";
import type { Throttle } from "../../auth/throttle.ts";
import { listen, tlsOptions } from "../../listen.ts";
import { STALL_MS } from "../../paced-writer.ts";
import type { Settings } from "../../settings.ts";
import type { Feed, Provider } from "../provider.ts";
import { limitPackets } from "./packet-limit.ts";
import { currentPublications, followPublications, offlinePublication, type Publication } from "./publications.ts";
import { Subscriber } from "./subscriber.ts";

/** The longest that a slow subscriber holds up a stop. */
const FAREWELL_MS = 1500;
const CONNECT_TIMEOUT_MS = 10_000;
/** aedes's heartbeat is for clusters. It also sets a timer of four times this, which must fit 31 bits. */
const CLUSTER_HEARTBEAT_MS = 2 ** 29 - 1;

const CONNACK = { identifierRejected: 2, badCredentials: 4, notAuthorised: 5 } as const;
const refusal = (message: string, returnCode: number): AuthenticateError =>
  Object.assign(new Error(message), { returnCode });

interface BrokerParts {
  feed: Feed;
  access: Access;
  throttle: Throttle;
  settings: Pick<Settings, "host" | "mqttPort" | "tls">;
  log: Logger;
}

/**
 * The embedded broker. Only the gateway publishes: a client's packet is a command or a reason to disconnect it. aedes
 * reads and answers the clients' packets, and each `Subscriber` writes its own messages.
 */
export class Broker implements Provider {
  port = 0;
  readonly #parts: BrokerParts;
  readonly #aedes: Aedes;
  /** Payloads by topic. */
  readonly #retained = new Map<string, string>();
  readonly #clients = new Map<Client, { caller: Caller; since: string; subscriber: Subscriber }>();
  readonly #connections = new Map<Duplex, string | undefined>();
  #server: Server | undefined;
  #stopFollowing: (() => void)[] = [];

  constructor(parts: BrokerParts) {
    this.#parts = parts;
    this.#aedes = new Aedes(this.#options());
    // aedes's own delivery drops and reorders messages (https://github.com/moscajs/aedes/issues/955), and makes every
    // subscriber wait for the slowest. So its $SYS messages and the clients' commands go nowhere.
    this.#aedes.publish = (...args: unknown[]) =>
      (args.findLast((arg) => typeof arg === "function") as (() => void) | undefined)?.();
  }

  async start(): Promise<void> {
    const { feed, access, settings, log } = this.#parts;
    this.#aedes.on("subscribe", (filters, client) => this.#clients.get(client)?.subscriber.subscribe(filters));
    this.#aedes.on("unsubscribe", (filters, client) => this.#clients.get(client)?.subscriber.unsubscribe(filters));
    this.#aedes.on("clientError", (client, error) => {
      if (this.#clients.has(client)) log.info({ clientId: client.id }, `closed an MQTT client: ${error.message}`);
    });
    this.#aedes.on("connectionError", (_client, error) => log.info(`refused an MQTT connection: ${error.message}`));
    await this.#aedes.listen();

    for (const publication of currentPublications(feed)) this.#publish(publication);
    this.#stopFollowing = [
      followPublications(feed, (publication) => this.#publish(publication)),
      access.on("changed", () => {
        for (const [client, { caller }] of this.#clients) if (!access.isValid(caller)) client.close();
      }),
    ];
    const accept = (socket: Socket): void => this.accept(socket, socket.remoteAddress);
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
    this.#server = settings.tls?.mqtt
      ? (await import("node:tls")).createServer({ ...options, ...tlsOptions(settings.tls) }, accept)
      : createServer(options, accept);
    this.port = await listen(this.#server, settings.host, settings.mqttPort, "MQTT_PORT");
  }

  async stop(): Promise<void> {
    for (const stop of this.#stopFollowing) stop();
    this.#server?.close();
    const offline = offlinePublication(this.#parts.feed);
    await Promise.race([
      Promise.all([...this.#clients.values()].map(({ subscriber }) => subscriber.end(offline))),
      once(AbortSignal.timeout(FAREWELL_MS), "abort"),
    ]);
    await new Promise<void>((resolve) => this.#aedes.close(resolve));
    for (const connection of this.#connections.keys()) connection.destroy();
  }

  health(): ProviderHealth {
    return {
      name: "broker",
      state: "ok",
      detail: `Listening on port ${this.port}, with ${this.#clients.size} connected.`,
    };
  }

  subscribers(): Health["subscribers"] {
    return [...this.#clients].map(([{ id }, { caller, since }]) => ({ name: caller.name, clientId: id, since }));
  }

  /** Takes a TCP, TLS or WebSocket connection. */
  accept(connection: Duplex, address: string | undefined): void {
    limitPackets(connection);
    this.#connections.set(connection, address);
    const client = this.#aedes.handle(connection);
    connection.on("close", () => {
      this.#connections.delete(connection);
      this.#clients.delete(client);
    });
  }

  #publish(publication: Publication): void {
    const { topic, payload, retain } = publication;
    if (retain && payload) this.#retained.set(topic, payload);
    else if (retain) this.#retained.delete(topic);
    for (const { subscriber } of this.#clients.values()) subscriber.publish(publication);
  }

  #options(): AedesOptions {
    return {
      drainTimeout: STALL_MS,
      connectTimeout: CONNECT_TIMEOUT_MS,
      heartbeatInterval: CLUSTER_HEARTBEAT_MS,
      // Nothing is queued for a client that is away: the retained topics bring it up to date.
      preConnect: (_client, packet, done) => {
        packet.clean = true;
        done(null, true);
      },
      authenticate: (client, name, password, done) => {
        const refused = this.#admit(client, name, password);
        done(refused, refused === null);
      },
      authorizePublish: (client, { topic, payload }, done) => {
        const caller = client && this.#clients.get(client)?.caller;
        if (topic !== TOPICS.ack || !caller || !this.#parts.access.isValid(caller)) {
          done(new Error(`clients may publish only to ${TOPICS.ack}`));
          return;
        }
        void this.#acknowledge(payload.toString(), caller).then(() => done());
      },
    };
  }

  #admit(client: Client, name: string | undefined, password: Buffer | undefined): AuthenticateError | null {
    const { feed, access, throttle } = this.#parts;
    const caller = password ? access.identify(password) : null;
    if (!caller || caller.name !== name) {
      const throttled = throttle.fail(this.#connections.get(client.conn));
      return refusal("wrong name or token", throttled || !password ? CONNACK.notAuthorised : CONNACK.badCredentials);
    }
    if (!caller.rights.includes("view")) return refusal(`${name} may not ${RIGHTS.view}`, CONNACK.notAuthorised);
    if ([...this.#clients].some(([other, holder]) => other.id === client.id && holder.caller.name !== name)) {
      return refusal("another token holds this client id", CONNACK.identifierRejected);
    }
    const subscriber = new Subscriber(client.conn, this.#retained, () => JSON.stringify(feed.pulse()));
    this.#clients.set(client, { caller, since: new Date().toISOString(), subscriber });
    return null;
  }

  async #acknowledge(payload: string, { name, rights }: Caller): Promise<void> {
    try {
      if (!rights.includes("acknowledge")) throw new Error("its token may only read");
      await this.#parts.feed.acknowledge(parseInput(ackCommandSchema, JSON.parse(payload)));
    } catch (error) {
      this.#parts.log.warn({ from: name }, `could not act on ${TOPICS.ack}: ${messageOf(error)}`);
    }
  }
}
