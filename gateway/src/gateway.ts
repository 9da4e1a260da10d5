import { EventEmitter, once, setMaxListeners } from "node:events";
import type { Server } from "node:http";
import type { Health } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { iso, movePast } from "#rules";
import { Access } from "./auth/access.ts";
import { Buttons } from "./auth/buttons.ts";
import { Throttle } from "./auth/throttle.ts";
import { SYSTEM_TIME, type TimeSource } from "./clock.ts";
import { Engine } from "./engine/engine.ts";
import { createApp } from "./http/app.ts";
import type { Services } from "./http/request.ts";
import { createHttpServer } from "./http/server.ts";
import { listen } from "./listen.ts";
import { PROVIDERS } from "./providers/list.ts";
import { Broker } from "./providers/mqtt/broker.ts";
import { currentPublications, followPublications, type Publication } from "./providers/mqtt/publications.ts";
import type { Feed, Provider, ProviderParts } from "./providers/provider.ts";
import type { Settings } from "./settings.ts";
import { type Database, storageFault } from "./store/database.ts";
import { Guard } from "./store/guard.ts";
import { databaseFile, lockHome, openDatabase } from "./store/open.ts";
import { loadTokens } from "./store/tokens.ts";
import { VERSION } from "./version.ts";

export interface Gateway {
  httpPort: number;
  mqttPort: number;
  hasWebhook: boolean;
  /** Resolves when the gateway should be stopped, because its database's files were deleted or replaced. */
  lost: Promise<void>;
  /** Whether those files were lost. The database is then left open, and the process must end with `process.exit`. */
  isLost(): boolean;
  stop(): Promise<void>;
}

export interface GatewayParts {
  settings: Settings;
  log: Logger;
  time?: TimeSource;
  /** Runs once the database is open, before the tokens are read. */
  prepare?(database: Database): void;
}

/**
 * A gateway whose database files are gone keeps answering with that error for this long. Then it stops, to be started
 * afresh.
 */
const EXPLAIN_LOSS_MS = 10_000;

/** Requests under way get this long to be answered when the gateway stops. */
const CLOSE_WITHIN_MS = 2000;

/** The topics as a subscriber in this process sees them: the retained ones, then every change. */
function subscribeInProcess(feed: Feed, listener: (topic: string, payload: string) => void): () => void {
  const deliver = ({ topic, payload }: Publication): void => listener(topic, payload);
  currentPublications(feed).forEach(deliver);
  return followPublications(feed, deliver);
}

async function createProviders(
  engine: Engine,
  shared: Omit<ProviderParts, "env" | "feed" | "subscribe" | "addDestination" | "findOpenAsk">,
): Promise<Provider[]> {
  const parts: ProviderParts = {
    ...shared,
    env: shared.settings.env,
    feed: engine,
    subscribe: (listener) => subscribeInProcess(engine, listener),
    findOpenAsk: (id) => engine.asks.findOpen(id),
    addDestination: (destination) => engine.addDestination(destination),
  };
  const providers: Provider[] = [];
  for (const definition of PROVIDERS) providers.push(await definition.create(parts));
  return providers;
}

function healthOf(
  { engine, database, settings }: Services,
  broker: Broker,
  providers: Provider[],
  startedAt: string,
): Health {
  const fault = engine.storageFault;
  // A database at fault may not be readable, and health must still say so.
  const tokens = fault ? null : [...settings.tokens, ...loadTokens(database).filter(({ kind }) => kind === "machine")];
  return {
    version: VERSION,
    startedAt,
    machines: [...engine.machines.values()].map(({ name, heardAt, silent }) => ({
      name,
      heardAt: iso(heardAt),
      silent,
      ...(tokens?.every((token) => token.name !== name) && { revoked: true as const }),
    })),
    subscribers: broker.subscribers(),
    providers: [
      ...(fault ? [{ name: "database", state: "failing", detail: fault.message } as const] : []),
      ...providers.map((provider) => provider.health()),
    ],
    pendingAlerts: engine.pendingAlerts,
  };
}

async function closeHttp(server: Server): Promise<void> {
  await new Promise<void>((resolve) => {
    // WebSockets count as open connections until the broker stops, so the wait has a limit.
    const timer = setTimeout(resolve, CLOSE_WITHIN_MS);
    server.close(() => {
      clearTimeout(timer);
      resolve();
    });
  });
  server.closeAllConnections();
}

/** Starts the parts in order. `undo` gathers how to stop each, so that a start that fails half way is undone too. */
async function assemble(
  { settings, log, time = SYSTEM_TIME, prepare }: GatewayParts,
  undo: (() => unknown)[],
): Promise<Omit<Gateway, "stop">> {
  undo.push(lockHome(settings.home));
  const database = openDatabase(settings.home);
  const guard = new Guard(database, log);
  undo.push(() => guard.stop());
  guard.start();
  prepare?.(database);
  const access = new Access(database, settings, log);
  access.start();
  undo.push(() => access.stop());

  const throttle = new Throttle(time, log);
  const engine = new Engine({ database, time, settings, log });
  const buttons = new Buttons(database);
  buttons.start();
  const events = new EventEmitter();
  const listening = once(events, "listening");
  const shared = { settings, database, access, buttons, throttle, time, log, listening };
  const providers = await createProviders(engine, shared);
  // The HTTP server needs the broker itself: it hands over WebSockets, and reports its port and its subscribers.
  const broker = providers.find((provider) => provider instanceof Broker);
  if (!broker) throw new Error("the broker is not among the providers");
  const lost = new Promise<void>((resolve) => {
    guard.on("lost", (fault) => {
      engine.storageFault = fault;
      undo.push(time.after(EXPLAIN_LOSS_MS, resolve));
    });
  });
  engine.on("pulse", () => guard.check());
  engine.start();
  undo.push(() => engine.stop());

  const started: Provider[] = [];
  undo.push(() => Promise.all(started.map((provider) => provider.stop())));
  for (const provider of providers) {
    started.push(provider);
    await provider.start();
  }

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let startedAt = engine.clock.now();
  engine.on("clockMoved", (move) => {
    startedAt = movePast(startedAt, move);
  });
  const services: Services = {
    ...{ engine, database, guard, access, buttons, throttle, settings, log },
    stopping: stopping.signal,
    mqtt: () => ({ port: broker.port, tls: settings.tls?.mqtt ?? false }),
    health: () => {
      guard.check();
      return healthOf(services, broker, providers, iso(startedAt));
    },
  };
  const server = await createHttpServer({
    app: createApp(services),
    tls: settings.tls,
    onMqtt: (connection, address) => broker.accept(connection, address),
  });
  const httpPort = await listen(server, settings.host, settings.httpPort, "HTTP_PORT");
  undo.push(() => {
    stopping.abort();
    return closeHttp(server);
  });
  events.emit("listening");
  return {
    httpPort,
    mqttPort: broker.port,
    hasWebhook: engine.hasDestination,
    lost,
    isLost: () => guard.check() !== null,
  };
}

export async function startGateway(parts: GatewayParts): Promise<Gateway> {
  const undo: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    for (let next = undo.pop(); next; next = undo.pop()) await next();
  }
  try {
    return { ...(await assemble(parts, undo)), stop };
  } catch (error) {
    await stop();
    throw storageFault(error, databaseFile(parts.settings.home)) ?? error;
  }
}
