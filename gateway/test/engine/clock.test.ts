import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const HOUR = 3_600_000;
const types = (world) => world.alerts.map(({ type }) => type);

test("a clock stepped back loses no report and delays no deadline by more than a hundredth", async () => {
  const world = createWorld();
  const first = (await world.report({ status: "waiting", wait: { deadline: "100s" } })).session;
  world.time.step(-5 * HOUR);
  const second = (await world.report({ status: "failed", sessionId: "other" })).session;
  expect(second.since >= first.since).toBe(true);
  await world.advance("99s");
  expect(types(world)).toEqual(["failed"]);
  await world.advance("3s");
  expect(types(world)).toEqual(["failed", "needs_attention"]);
});

test("after a step forward, what is overdue expires once, and working sessions get time to be heard", async () => {
  const world = createWorld({ REMIND_AFTER: 0 });
  await world.report({ status: "waiting", wait: { deadline: "2h" } });
  await world.report({ status: "working", sessionId: "busy" });
  world.time.step(5 * HOUR);
  await world.advance("31s");
  expect(types(world)).toEqual(["needs_attention"]);
  await world.report({ status: "working", sessionId: "busy" });
  await world.advance("10m");
  expect(types(world)).toEqual(["needs_attention"]);
});

test("a Pi that boots behind its last stored time resumes from it", async () => {
  const world = createWorld();
  const { session } = await world.report({ status: "waiting", wait: { deadline: "10m" } });
  await world.restart(async () => world.time.step(-1000 * HOUR));
  expect(world.engine.pulse().time).toBe(session.since);
  await world.advance("10m10s");
  expect(types(world)).toEqual(["needs_attention"]);
});

test("deadlines still fall due after the clock was a year ahead and was put right", async () => {
  const world = createWorld();
  world.time.step(365 * 24 * HOUR);
  await world.report({ status: "completed", sessionId: "then" });
  world.time.step(-365 * 24 * HOUR);
  const { wait } = await world.report({ status: "waiting", wait: { deadline: "10m" } });
  await world.advance("10m10s");
  expect(world.alerts.at(-1)).toMatchObject({ type: "needs_attention", session: { reason: "deadline" } });
  expect(wait.deadline > world.alerts[0].at).toBe(true);
});

test.each([
  ["while it runs", (_, step) => step()],
  ["as it boots", (world, step) => world.restart(step)],
])("a clock that is a year ahead for some minutes, %s, costs no history", async (_, when) => {
  const world = createWorld();
  await world.report({ status: "failed" });
  await world.advance("55m");
  await when(world, () => world.time.step(365 * 24 * HOUR));
  await world.advance("10m");
  world.time.step(-365 * 24 * HOUR);
  await world.advance("2h");
  expect(world.history({ type: "status" })).toHaveLength(1);
});

test("history that has had its time is pruned once the new date has lasted", async () => {
  const world = createWorld();
  await world.report({ status: "failed" });
  await world.restart(() => world.time.step(91 * 24 * HOUR));
  await world.advance("121m");
  expect(world.history({ type: "status" })).toEqual([]);
});

test("an idle gateway keeps one timer, for its heartbeat", async () => {
  const world = createWorld();
  await world.report({ status: "failed" });
  await world.advance("1h");
  // The other is the world's own.
  expect(world.time.timers.size).toBe(2);
});
