import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "@agentbeacon/contract";
import { apply, type Context, DEFAULT_RULES, type Input, iso, newFacts } from "#rules";
import { saveEvent } from "../../gateway/src/store/history.ts";
import { indexStep } from "../../gateway/src/store/history-index.ts";
import { databaseFile, openDatabase } from "../../gateway/src/store/open.ts";
import { saveProgress, saveSession } from "../../gateway/src/store/sessions.ts";
import { saveSpans } from "../../gateway/src/store/spans.ts";
import { type Figure, median, percentile, rounded } from "./figure.ts";
import { type BenchGateway, MACHINE, serve, withFolder } from "./gateway.ts";

const EVENTS = 1_000_000;
const DAY = 86_400_000;
const DAYS = 89;
const WITHIN_MS = 100;
const ROUNDS = 5;

const TURN: readonly Status[] = ["working", "needs_attention", "working", "waiting", "working", "completed"];
const TURNS_A_SESSION = 8;
const WORDS =
  `run the tests build deploy checkout login page migration schema refactor module fix flaky timeout cache request
  response handler update dependency version lint error warning passed failed files changed review branch merge release
  database index query component render style config server client token session retry queue worker`.split(/\s+/);

/**
 * Fills the database through the real rules and store, with 100 sessions to a commit for speed.
 * Returns the first session's key, and how long the search index took to build.
 */
function fill(home: string, now: number): { firstKey: string; indexMs: number } {
  let seed = 1;
  function pick(count: number): number {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % count;
  }
  const sentence = (words: number): string => Array.from({ length: words }, () => WORDS[pick(WORDS.length)]).join(" ");
  const context: Context = {
    ...{ rules: DEFAULT_RULES, now: 0, wallNow: 0, quiet: false, presentAt: null },
    ...{ awakeSince: 0, listeningFrom: 0, lastEpisode: 0 },
    newId: () => crypto.randomUUID(),
  };
  const database = openDatabase(home);
  let events = 0;
  let firstKey = "";

  function session(): void {
    // A project stays on one machine, so some pairs of common filters match nothing.
    const number = pick(20);
    const identity = { machine: `machine-${number % 3}`, agent: `agent-${pick(4)}`, sessionId: crypto.randomUUID() };
    const about = { project: events === 0 ? "rare" : `project-${number}`, task: sentence(6) };
    const reports = Array.from({ length: TURNS_A_SESSION }, () => TURN).flat();
    const inputs = reports.map((status): Input => {
      const message = `${sentence(status === "completed" ? 30 : 6)} src/${pick(100_000).toString(36)}.ts`;
      return { kind: "report", declaration: { ...about, status, message } };
    });
    let facts = newFacts(identity, 0);
    firstKey ||= facts.key;
    context.now = Math.round(now - DAYS * DAY * (1 - events / EVENTS)) - DAY / 8;
    for (const input of [...inputs, { kind: "evict" } as const]) {
      context.now += 1000 + pick(180_000);
      const effects = apply(facts, input, context);
      for (const row of effects.history) saveEvent(database, { ...effects.facts, title: about.task }, row);
      saveSpans(database, facts, effects, context.now);
      events += effects.history.length;
      context.lastEpisode = effects.lastEpisode;
      facts = effects.facts;
    }
    saveSession(database, facts, false, context.now);
  }

  while (events < EVENTS) {
    database.write(() => {
      for (let count = 0; count < 100 && events < EVENTS; count++) session();
      saveProgress(database, { lastEpisode: context.lastEpisode, lastTime: context.now });
    });
  }
  const began = performance.now();
  while (database.write(() => indexStep(database)));
  const indexMs = performance.now() - began;
  database.close();
  return { firstKey, indexMs };
}

function viewsOf(now: number, key: string): Record<string, [path: string, query: Record<string, string>]> {
  const day = (ago: number): Record<string, string> => ({
    since: iso(now - ago * DAY),
    until: iso(now - (ago - 1) * DAY),
  });
  const days = Array.from({ length: 30 }, (_, index) => iso(now - (30 - index) * DAY)).join(",");
  return {
    "the newest events": ["events", {}],
    "the oldest session's timeline": ["events", { key, limit: "500" }],
    "a session's time in each status": ["history/lanes", { key, since: iso(0), until: iso(now) }],
    "the sessions that a prefix fits": ["history/keys", { prefix: "a" }],
    "a rare project": ["events", { project: "rare" }],
    "two common filters that never meet": ["events", { machine: "machine-0", project: "project-1" }],
    "a day long ago": ["events", day(80)],
    "a common word": ["events", { q: "deploy" }],
    "a search with no hit": ["events", { q: "kubernetes" }],
    "common words that never meet": ["events", { q: "deploy tests zone" }],
    "a phrase of common words with no hit": ["events", { q: '"the the the the the the the"' }],
    "two letters with no hit": ["events", { q: "zé" }],
    "the names to filter by": ["history/names", {}],
    "today's lanes": ["history/lanes", day(1)],
    "the lanes of a day long ago": ["history/lanes", day(80)],
    "30 days of waiting": ["history/waiting", { days }],
  };
}

async function call({ http }: BenchGateway, path: string, body?: object): Promise<{ ms: number; short: boolean }> {
  const began = performance.now();
  const response = await fetch(http + path, {
    headers: { authorization: `Bearer ${MACHINE.token}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${path}: ${answer.error.message}`);
  return { ms: performance.now() - began, short: answer.events?.length < 100 && answer.next !== null };
}

/** Sends reports steadily until `meanwhile` finishes, and returns how long each took. */
async function reportsDuring(gateway: BenchGateway, meanwhile: () => Promise<unknown>): Promise<number[]> {
  const samples: number[] = [];
  let done = false;
  async function report(): Promise<void> {
    while (!done) {
      samples.push((await call(gateway, "/events", { status: "working", message: `step ${samples.length}` })).ms);
      await sleep(5);
    }
  }
  const finish = (): void => {
    done = true;
  };
  await Promise.all([report(), meanwhile().finally(finish)]);
  return samples;
}

async function measure(gateway: BenchGateway, now: number, key: string): Promise<Figure[]> {
  const quiet = await reportsDuring(gateway, () => sleep(3000));
  const figures: Figure[] = [];
  const busy = await reportsDuring(gateway, async () => {
    for (const [name, [path, query]] of Object.entries(viewsOf(now, key))) {
      const calls = [];
      while (calls.length < ROUNDS) calls.push(await call(gateway, `/api/v1/${path}?${new URLSearchParams(query)}`));
      const times = calls.map(({ ms }) => ms);
      const part = calls.some(({ short }) => short) ? "; a short page, to be continued" : "";
      figures.push({
        name: `A million events: ${name}`,
        measured: `${rounded(median(times))} ms, ${rounded(Math.max(...times))} ms at worst${part}`,
        target: `within ${WITHIN_MS} ms`,
        met: Math.max(...times) <= WITHIN_MS,
      });
    }
  });
  const spread = (samples: number[]): string =>
    `${rounded(median(samples))} ms, p99 ${rounded(percentile(samples, 0.99))} ms`;
  figures.push({
    name: "A report while those views are read without a pause",
    measured: `${spread(busy)}; without them ${spread(quiet)}`,
    target: `p99 within ${WITHIN_MS / 2} ms`,
    met: percentile(busy, 0.99) <= WITHIN_MS / 2,
  });
  return figures;
}

export default function history(): Promise<Figure[]> {
  return withFolder(async (home) => {
    const now = Date.now();
    const { firstKey, indexMs } = fill(home, now);
    const size: Figure = {
      name: "A million events on disk",
      measured: `${rounded(statSync(databaseFile(home)).size / 1e6)} MB, indexed at ${rounded((indexMs * 1000) / EVENTS)} µs each`,
      target: "none",
      met: true,
    };
    const gateway = await serve(home);
    try {
      return [...(await measure(gateway, now, firstKey)), size];
    } finally {
      await gateway.stop();
    }
  });
}
