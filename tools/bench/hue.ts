import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { hueFiles } from "../../gateway/src/providers/hue/files.ts";
import { BRIDGE_ID, FakeBridge, SIGNED } from "../../gateway/test/providers/hue/fake-bridge.ts";
import { type Figure, median, rounded } from "./figure.ts";
import { MACHINE, serve, withFolder } from "./gateway.ts";

const ROUNDS = 30;
const TARGET_MS = 200;
/** The pause between reports. A lamp may change four times a second, so this stays clear of the rate limit. */
const GAP_MS = 400;
const STATUSES = ["working", "failed", "completed"];

/** For each report, the time until its answer and until the bridge has its command. */
async function time(http: string, bridge: FakeBridge): Promise<{ answered: number; lit: number }[]> {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    await sleep(GAP_MS);
    const command = once(bridge, "command", { signal: AbortSignal.timeout(10_000) }).then(() => performance.now());
    const began = performance.now();
    const response = await fetch(`${http}/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${MACHINE.token}`, "content-type": "application/json" },
      body: JSON.stringify({ status: STATUSES[round % STATUSES.length] }),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
    rounds.push({ answered: performance.now() - began, lit: (await command) - began });
  }
  // Leave out the first round, which includes loading this process's HTTP client.
  return rounds.slice(1);
}

/** Times the way from a report to its command at a fake bridge, through the real gateway and real TLS. */
export default async function hue(): Promise<Figure[]> {
  const bridge = await new FakeBridge().start();
  const rounds = await withFolder(async (home) => {
    await hueFiles({ AGENTBEACON_HOME: home }).setup.write({
      bridge: { id: BRIDGE_ID, host: "127.0.0.1", port: bridge.port, fingerprint: SIGNED.fingerprint, key: "the-key" },
      use: [{ id: bridge.addLight("Desk").id, kind: "light", name: "Desk" }],
    });
    const gateway = await serve(home);
    return time(gateway.http, bridge).finally(() => gateway.stop());
  }).finally(() => bridge.stop());

  const lit = rounds.map((round) => round.lit);
  const ratio = median(lit) / median(rounds.map(({ answered }) => answered));
  const slowest = Math.max(...lit);
  return [
    {
      name: `report to Hue command, ${ROUNDS} times`,
      measured: `median ${rounded(median(lit))} ms (${rounded(ratio)} × the report's answer), slowest ${rounded(slowest)} ms`,
      target: `each within ${TARGET_MS} ms`,
      met: slowest <= TARGET_MS,
    },
  ];
}
