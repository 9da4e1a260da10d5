import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "@agentbeacon/contract";
import type { Crowd } from "./crowd-readers.ts";
import { type Figure, rounded } from "./figure.ts";
import { type BenchGateway, MACHINE, serve, stopProcess, withFolder } from "./gateway.ts";
import { AUTHORISED, flood, post, reportFor } from "./load.ts";
import { peakMegabytes } from "./process-usage.ts";

const SESSIONS = 20_000;
const READERS = 200;
const FROZEN = 20;
const CLIENTS = 50;
const MOST_MEGABYTES = 512;
const MOST_MS = 1000;
const TOKENS = Array.from({ length: SESSIONS / LIMITS.sessionsPerMachine }, (_, n) => `secret-of-the-bench-${n}`);
const SETTINGS = { TOKENS: [`${MACHINE.name}:${MACHINE.token}`, ...TOKENS.map((token, n) => `m${n}:${token}`)].join() };

const CROWDS: Record<Crowd["kind"], string> = {
  pages: "pages",
  lists: "calls of `GET /api/v1/sessions`",
  subscribers: "MQTT subscribers",
};

async function fill({ http }: BenchGateway): Promise<void> {
  await flood(CLIENTS, SESSIONS, (client, step) => {
    const index = step * CLIENTS + client;
    return post(`${http}/events`, reportFor(index, index), {
      authorization: `Bearer ${TOKENS[index % TOKENS.length]}`,
    });
  });
}

/** Reports 50 times a second until the crowd has the board. Each report is a new connection, so it queues with theirs. */
async function measure(kind: Crowd["kind"], { http, mqtt, process }: BenchGateway): Promise<Figure> {
  const crowd: Crowd = { kind, http, mqtt, readers: READERS, frozen: FROZEN };
  const readers = fork("tools/bench/crowd-readers.ts", [JSON.stringify(crowd)]);
  const start = performance.now();
  let bytes: number | undefined;
  void Promise.race([once(readers, "message"), once(readers, "exit").then(() => [0])]).then(([least]) => {
    bytes = least;
  });
  let slowest = 0;
  try {
    for (let step = 0; bytes === undefined; step++) {
      const sent = performance.now();
      await post(`${http}/events`, reportFor(0, step), { ...AUTHORISED, connection: "close" });
      slowest = Math.max(slowest, performance.now() - sent);
      await sleep(20);
    }
  } finally {
    await stopProcess(readers);
  }
  if (bytes < SESSIONS * 100) throw new Error(`not all of the ${CROWDS[kind]} got the board`);
  const [peak, seconds] = [peakMegabytes(process), (performance.now() - start) / 1000];
  return {
    name: `${READERS} ${CROWDS[kind]} at once, with 20,000 sessions`,
    measured: `${rounded(peak)} MB, slowest report ${rounded(slowest)} ms (${rounded(bytes / 1e6)} MB each in ${rounded(seconds)} s)`,
    target: `${MOST_MEGABYTES} MB, and a report within 1 s`,
    met: peak <= MOST_MEGABYTES && slowest <= MOST_MS,
  };
}

export default function crowd(): Promise<Figure[]> {
  return withFolder(async (home) => {
    async function withRestart<T>(use: (gateway: BenchGateway) => Promise<T>): Promise<T> {
      const gateway = await serve(home, SETTINGS);
      return use(gateway).finally(gateway.stop);
    }
    await withRestart(fill);
    const figures: Figure[] = [];
    for (const kind of Object.keys(CROWDS) as Crowd["kind"][]) {
      figures.push(await withRestart((gateway) => measure(kind, gateway)));
    }
    return figures;
  });
}
