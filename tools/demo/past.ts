import { setImmediate as turn } from "node:timers/promises";
import { batchSchema, parseInput } from "@agentbeacon/contract";
import type { TimeSource } from "../../gateway/src/clock.ts";
import { Engine } from "../../gateway/src/engine/engine.ts";
import { createLog } from "../../gateway/src/log.ts";
import type { Destination } from "../../gateway/src/providers/provider.ts";
import { readSettings } from "../../gateway/src/settings.ts";
import { openDatabase } from "../../gateway/src/store/open.ts";
import { CURRENT, FINISHED, type Story, UNLUCKY_PROJECT } from "./script.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** How slow the person was to answer, from today backwards. */
const SLOWNESS = [1, 1.3, 0.7, 2.1, 1.6, 2.8, 2.3];

interface Cue {
  at: number;
  machine: string;
  observation: object;
}

function cuesOf({ machine, about, before, steps }: Story, sessionId: string, end: number, slowness: number): Cue[] {
  let at = end - before * MINUTE;
  return steps.map(([minutes, observation]) => {
    at += Math.round(minutes * MINUTE * (observation.kind === "unblocked" ? slowness : 1));
    return { at, machine, observation: { ...about, ...observation, sessionId, attended: true, at } };
  });
}

/** A clock that jumps from one timer to the next. */
class FastForward implements TimeSource {
  #now: number;
  #timers: { at: number; callback(): void }[] = [];

  constructor(start: number) {
    this.#now = start;
  }

  wall = (): number => this.#now;
  monotonic = this.wall;

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.#now + ms, callback };
    this.#timers.push(timer);
    return () => {
      this.#timers = this.#timers.filter((other) => other !== timer);
    };
  }

  async runUntil(end: number, isIdle: () => boolean): Promise<void> {
    while (true) {
      do await turn();
      while (!isIdle());
      const [next] = this.#timers.sort((a, b) => a.at - b.at);
      this.#now = Math.min(end, next?.at ?? end);
      if (!next || next.at > end) return;
      this.#timers.shift()?.callback();
    }
  }
}

const webhook: Destination = {
  name: "webhook",
  deliver: async ({ session }) =>
    session.project === UNLUCKY_PROJECT
      ? { outcome: "refused", why: "it answered HTTP 404", remedy: "This is part of the demo." }
      : { outcome: "delivered" },
};

/** Plays the days that lead up to `now` through the real engine, into the database of a home folder. */
export async function playPast(home: string, now: number, days = SLOWNESS.length): Promise<void> {
  const cues = SLOWNESS.slice(0, days)
    .flatMap((slowness, ago) =>
      [...FINISHED, ...(ago === 0 ? CURRENT : [])].flatMap((story, index) =>
        cuesOf(story, `demo-${ago}-${index}`, now - ago * DAY, slowness),
      ),
    )
    .sort((a, b) => a.at - b.at);

  const database = openDatabase(home);
  database.exec("PRAGMA synchronous = OFF");
  const time = new FastForward(cues[0]?.at ?? now);
  const log = createLog({ level: "error" });
  const engine = new Engine({ database, time, settings: readSettings({}), destinations: [webhook], log });
  const isIdle = (): boolean => engine.idle;
  engine.start();
  for (const [seq, { at, machine, observation }] of cues.entries()) {
    await time.runUntil(at, isIdle);
    const batch = { v: 1, spool: "demo", sentAt: at, final: true, observations: [{ ...observation, seq }] };
    const { results } = await engine.observe(machine, parseInput(batchSchema, batch));
    for (const result of results)
      if ("error" in result) throw new Error(`the script is wrong: ${result.error.message}`);
  }
  await time.runUntil(now, isIdle);
  await engine.stop();
  database.close();
}
