import { setTimeout as sleep } from "node:timers/promises";
import { TIMING } from "@agentbeacon/contract";
import { Database } from "../../gateway/src/store/database.ts";
import { databaseFile } from "../../gateway/src/store/open.ts";
import type { Figure } from "./figure.ts";
import { type BenchGateway, withGateway } from "./gateway.ts";
import { AUTHORISED, post } from "./load.ts";
import { wakeUps } from "./process-usage.ts";

const MINUTES = 3;
/** Measuring starts after the gateway's first once-a-minute save, and after V8's garbage collection at start-up. */
const SETTLE_MS = 65_000;
const LOOK_EVERY_MS = 100;

/** Polls the gateway, and counts the polls that find a new commit and those that find that it has woken up. */
async function watch(
  { process }: BenchGateway,
  home: string,
  atEachLook: () => Promise<void>,
): Promise<{ commits: number; wakings: number }> {
  await sleep(SETTLE_MS);
  const database = new Database(databaseFile(home));
  const [versions, sleeps] = [new Set<number | undefined>(), new Set<number>()];
  for (const end = performance.now() + MINUTES * 60_000; performance.now() < end; await sleep(LOOK_EVERY_MS)) {
    versions.add(database.all<{ data_version: number }>("PRAGMA data_version")[0]?.data_version);
    sleeps.add(wakeUps(process));
    await atEachLook();
  }
  database.close();
  return { commits: versions.size - 1, wakings: sleeps.size - 1 };
}

export default async function idle(): Promise<Figure[]> {
  const [quiet, busy] = await Promise.all([
    withGateway({}, async (gateway, home) => {
      await post(`${gateway.http}/events`, { status: "waiting", wait: { deadline: "1h" } }, AUTHORISED);
      return watch(gateway, home, async () => {});
    }),
    withGateway({}, async (gateway, home) => {
      let seq = 0;
      const observe = (kind: string): Promise<void> => {
        const observation = { kind, seq: ++seq, at: Date.now(), agent: "claude-code", sessionId: "s1" };
        return post(
          `${gateway.http}/api/v1/observations`,
          { v: 1, spool: "bench", sentAt: Date.now(), observations: [observation] },
          AUTHORISED,
        );
      };
      await observe("prompt");
      return watch(gateway, home, () => observe("activity"));
    }),
  ]);
  const heartbeats = (MINUTES * 60_000) / TIMING.heartbeatMs;
  const commits = (name: string, count: number): Figure => ({
    name,
    measured: `${count} in ${MINUTES} min`,
    target: "at most one a minute",
    met: count <= MINUTES,
  });
  return [
    commits("commits while idle", quiet.commits),
    commits("commits from one machine's heartbeats and tool activity, ten a second", busy.commits),
    {
      name: "wakings while idle",
      measured: `${quiet.wakings} in ${MINUTES} min`,
      target: `its ${heartbeats} heartbeats`,
      met: quiet.wakings <= heartbeats,
    },
  ];
}
