import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Alert, codeOf, type HistoryPage, LIMITS } from "@agentbeacon/contract";
import { callGateway, type GatewayEvent, gatewayEvents } from "#client";
import { type Figure, rounded } from "./figure.ts";
import { type BenchGateway, serve, withFolder } from "./gateway.ts";
import { flood, post } from "./load.ts";

/** Each wait has its own session, which is the costlier case. That many sessions need five machines' tokens. */
const WAITS = 10_000;
const TOKENS = Array.from({ length: WAITS / LIMITS.sessionsPerMachine }, (_, index) => `secret-of-the-bench-${index}`);
const CLIENTS = 50;

/** The deadlines are spread evenly over this time. */
const SPREAD_MS = 40_000;
const OPENING_MS = 30_000;
const PATIENCE_MS = 120_000;

/** When the gateway is down, as fractions of `SPREAD_MS`. The first outage begins before any wait is due. */
const OUTAGES = [
  { name: "down while half fall due", from: -0.02, to: 0.5 },
  { name: "killed in mid-expiry and started at once", from: 0.75, to: 0.75 },
] as const;

interface Restart {
  name: string;
  launchedAt: number;
  readyAt: number;
  /** For each wait that was overdue at this restart, the time at which a subscriber saw it expire. */
  seen: number[];
}

const target = ({ http }: BenchGateway): { url: string; token?: string } => ({ url: http, token: TOKENS[0] });
const sleepUntil = (time: number): Promise<void> => sleep(Math.max(0, time - Date.now()));

async function eventually(done: () => boolean): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !done() && Date.now() < end; ) await sleep(100);
}

/** Notes when a subscriber first sees each session expired, which is after its commit. */
async function watchExpiries(gateway: BenchGateway, seenAt: Map<string, number>): Promise<void> {
  const events = gatewayEvents(target(gateway), new AbortController().signal);
  function note({ name, data }: GatewayEvent): void {
    for (const { sessionId, reason } of name === "board" ? data.sessions : name === "session" ? [data] : []) {
      if (reason === "deadline" && !seenAt.has(sessionId)) seenAt.set(sessionId, Date.now());
    }
  }
  note((await events.next()).value);
  // The stream breaks when the gateway is killed. If it breaks sooner, the result shows waits that never expired.
  void (async () => {
    for await (const event of events) note(event);
  })().catch((error: unknown) => codeOf(error) === "ECONNRESET" || console.error(error));
}

async function expiriesInHistory(gateway: BenchGateway): Promise<string[]> {
  const keys: string[] = [];
  for (let before: number | null = Number.MAX_SAFE_INTEGER; before !== null; ) {
    const query = `type=wait&action=expired&limit=${LIMITS.historyPage}&before=${before}`;
    const page: HistoryPage = await callGateway(target(gateway), `/api/v1/events?${query}`);
    keys.push(...page.events.map(({ key }) => key));
    before = page.next;
  }
  return keys;
}

/** Judged from when the gateway listens: until then it is starting, and nobody could have been told. */
function figureOf({ name, launchedAt, readyAt, seen }: Restart): Figure {
  const last = Math.max(...seen);
  return {
    name: `the last overdue wait, ${name}`,
    measured: `${rounded(last - readyAt)} ms after it listens, ${rounded(last - launchedAt)} ms after its launch (${seen.length} waits)`,
    target: "within 1 s of when it listens",
    met: seen.length > 0 && last - readyAt <= 1000,
  };
}

async function measure(home: string, webhookUrl: string, alerts: Map<string, string>): Promise<Figure[]> {
  const settings = { TOKENS: TOKENS.map((token, index) => `m${index}:${token}`).join(), WEBHOOK_URL: webhookUrl };
  let gateway = await serve(home, settings);
  try {
    const first = Date.now() + OPENING_MS;
    const deadlineOf = (index: number): number => first + (index * SPREAD_MS) / WAITS;
    await flood(CLIENTS, WAITS, (client, step) => {
      const index = step * CLIENTS + client;
      const wait = { id: "deploy", deadline: new Date(deadlineOf(index)).toISOString(), next: "Run the smoke tests" };
      const authorization = `Bearer ${TOKENS[index % TOKENS.length]}`;
      return post(`${gateway.http}/events`, { status: "waiting", sessionId: index, wait }, { authorization });
    });
    const seenAt = new Map<string, number>();
    await watchExpiries(gateway, seenAt);

    const restarts: Restart[] = [];
    for (const { name, from, to } of OUTAGES) {
      await sleepUntil(first + from * SPREAD_MS);
      await gateway.stop("SIGKILL");
      await sleepUntil(first + to * SPREAD_MS);
      const launchedAt = Date.now();
      gateway = await serve(home, settings);
      restarts.push({ name, launchedAt, readyAt: Date.now(), seen: [] });
      await watchExpiries(gateway, seenAt);
    }
    await eventually(() => seenAt.size >= WAITS && alerts.size >= WAITS);

    const late: number[] = [];
    for (let index = 0; index < WAITS; index++) {
      const [due, seen] = [deadlineOf(index), seenAt.get(String(index)) ?? Number.POSITIVE_INFINITY];
      const restart = restarts.find(({ launchedAt, readyAt }) => due < readyAt && seen >= launchedAt);
      if (restart) restart.seen.push(seen);
      else late.push(seen - due);
    }
    const expired = await expiriesInHistory(gateway);
    const counts = [expired.length, new Set(expired).size, alerts.size, new Set(alerts.values()).size];
    const [earliest, latest] = [Math.min(...late), Math.max(...late)];
    return [
      {
        name: "10,000 open waits across two kills and restarts",
        measured: `${counts[0]} expiries of ${counts[1]} waits, ${counts[2]} alerts for ${counts[3]} sessions`,
        target: "each exactly once",
        met: counts.every((count) => count === WAITS),
      },
      {
        name: "the latest expiry while the gateway runs",
        measured: `${rounded(latest)} ms after its deadline`,
        target: "within 1 s, and none early",
        met: latest <= 1000 && earliest >= 0,
      },
      ...restarts.map(figureOf),
    ];
  } finally {
    await gateway.stop();
  }
}

export default async function waits(): Promise<Figure[]> {
  /** Sessions by alert id: an alert that is sent again after the kill keeps its id. */
  const alerts = new Map<string, string>();
  const webhook = createServer((request, response) => {
    json(request).then(
      (body) => {
        alerts.set((body as Alert).id, (body as Alert).session.key);
        response.writeHead(204).end();
      },
      // The gateway was killed in the middle of this request. It sends the alert again after its restart.
      () => response.destroy(),
    );
  });
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  try {
    return await withFolder((home) =>
      measure(home, `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`, alerts),
    );
  } finally {
    webhook.close().closeAllConnections();
  }
}
