import { parseInput, reportSchema } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { ask, phoneWith, up } from "./webhooks.ts";

/** A script finishes twice a second, while ten questions come and are answered. Returns the world. */
async function flood(minutes: number, fieldsOf: (n: number) => object) {
  const world = phoneWith(up, { REMIND_AFTER: "10m" });
  const report = (n) => parseInput(reportSchema, { status: "completed", agent: "script", ...fieldsOf(n) });
  const seconds = minutes * 60;
  for (let second = 0; second < seconds; second++) {
    await Promise.all([0, 1].map((half) => world.engine.report("MB16", report(2 * second + half))));
    await world.advance(1000);
    if (second % (seconds / 10) !== 100) continue;
    await ask(world, `question ${second}`, "asks");
    expect(world.alerts.at(-1)).toMatchObject({ type: "needs_attention", text: `question ${second}` });
    expect(world.engine.summary().deliveryFailing).toBe(false);
  }
  return world;
}

test("a script that finishes twice a second for a day makes under 100 notifications", {
  timeout: 600_000,
}, async () => {
  const world = await flood(24 * 60, (n) => ({ sessionId: `job${n % 500}`, message: `Run ${n}` }));
  expect(world.alerts.filter(({ type, reminder }) => type === "needs_attention" && !reminder)).toHaveLength(10);
  expect(world.attempts.length).toBeLessThan(100);
  const told = world.alerts
    .filter(({ type }) => type === "completed")
    .map(({ title }) => Number.parseInt(title, 10) || 1);
  expect(told.reduce((sum, count) => sum + count, world.engine.pendingAlerts)).toBe(2 * 86_400);
});

test.each([
  ["in one session", (n) => ({ message: `Run ${n}` }), 8],
  ["that also fails", (n) => ({ sessionId: n % 100, message: n, status: n % 2 ? "failed" : "completed" }), 16],
  ["under ever new names", (n) => ({ agent: `script-${n}` }), 25],
])("a flood %s soon gets one summary in half an hour", async (_, fieldsOf, oneByOne) => {
  const world = await flood(45, fieldsOf);
  const results = world.alerts.filter(({ type }) => type !== "needs_attention");
  expect(results.filter(({ summary }) => !summary).length).toBeLessThanOrEqual(oneByOne);
  expect(results.filter(({ summary }) => summary)).toHaveLength(2);
});
