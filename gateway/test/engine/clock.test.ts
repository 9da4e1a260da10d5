import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { readWaiting } from "../../src/store/waited.ts";

const HOUR = 3_600_000;
const YEAR = 365 * 24 * HOUR;
const iso = (instant: number) => new Date(instant).toISOString();
const types = (world) => world.alerts.map(({ type }) => type);

test("a clock stepped back loses no report and delays no deadline", async () => {
  const world = createWorld();
  await world.report({ status: "waiting", wait: { deadline: "100s" } });
  world.time.step(-5 * HOUR);
  const second = (await world.report({ status: "failed", sessionId: "other" })).session;
  expect(second.since).toBe(iso(world.now()));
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

test("a Pi that boots behind its last stored time keeps its deadlines", async () => {
  const world = createWorld();
  await world.report({ status: "waiting", wait: { deadline: "10m" } });
  await world.restart(async () => world.time.step(-1000 * HOUR));
  expect(world.engine.pulse().time).toBe(iso(world.now()));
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
  expect(wait.deadline).toBe(world.alerts.at(-1).at);
});

const WAYS = [
  ["while it runs", (world, ms) => world.time.step(ms)],
  ["across a restart", (world, ms) => world.restart(() => world.time.step(ms))],
] as const;

test.each(WAYS)("after a year ahead and back %s, times are true and each deadline fires once", async (_, step) => {
  const world = createWorld({ REMIND_AFTER: 0 });
  const start = world.now();
  await world.report({ status: "failed", sessionId: "before" });
  await world.report({ status: "waiting", sessionId: "expires", wait: { deadline: "5m" } });
  await world.advance("1m");
  await step(world, YEAR);
  await world.advance("1m");
  world.webhook = () => ({ outcome: "retry", why: "it is down" });
  await world.report({ status: "waiting", sessionId: "open", wait: { deadline: "10m" } });
  await world.report({ status: "needs_attention", sessionId: "unsent" });
  await step(world, -YEAR);
  await world.advance("30s");
  world.webhook = () => ({ outcome: "delivered" });

  expect(world.engine.pulse().time).toBe(iso(world.now()));
  expect(world.engine.machines.get("MB16").heardAt).toBe(start + 120_000);
  expect(Object.fromEntries(world.sessions().map((session) => [session.sessionId, session]))).toMatchObject({
    before: { since: iso(start) },
    open: { since: iso(start + 120_000), wait: { deadline: iso(start + 720_000) } },
  });
  await world.restart();
  await world.advance("1h");
  expect(world.alerts.map(({ session }) => session.sessionId)).toEqual(["before", "expires", "unsent", "open"]);
  expect(world.alerts.slice(2).map(({ at }) => at)).toEqual([iso(start + 120_000), iso(start + 720_000)]);
  expect(world.history().at(-1).at).toBe(iso(start + 720_000));
});

test.each(WAYS)("a Pi that boots a year behind and is put right %s fires no deadline early", async (_, step) => {
  const world = createWorld({ REMIND_AFTER: 0 });
  const { session } = await world.report({ status: "waiting", wait: { deadline: "1h" } });
  await world.restart(() => world.time.step(-YEAR));
  await world.advance("2m");
  await world.report({ status: "waiting", sessionId: "meanwhile", wait: { deadline: "2h" } });
  // It was off for ten minutes.
  await step(world, YEAR + 600_000);
  await world.advance("47m");
  expect(world.sessions()[0]).toMatchObject({ since: session.since, wait: session.wait });
  expect(world.alerts).toEqual([]);
  await world.advance("2h");
  expect(world.alerts).toMatchObject([{ at: session.wait.deadline }, { session: { sessionId: "meanwhile" } }]);
});

test("a step back that has lasted a day is believed, and later downtime counts against a deadline", async () => {
  const world = createWorld();
  await world.report({ status: "waiting", wait: { deadline: "30h" } });
  world.time.step(-HOUR);
  await world.advance("25h");
  await world.restart(() => world.time.step(5.5 * HOUR));
  expect(types(world)).toEqual(["needs_attention"]);
});

test("a session that left the board a year ahead comes back at the true time, and its dialog is heard", async () => {
  const world = createWorld();
  world.time.step(YEAR);
  await world.report({ status: "completed", agent: "claude-code", sessionId: "s1" });
  await world.advance("3h");
  world.time.step(-YEAR);
  await world.observe({ kind: "blocked", reason: "permission", at: world.now() - 50 });
  expect(world.session()).toMatchObject({ status: "needs_attention" });
  expect(world.session().since <= iso(world.now())).toBe(true);
});

test("what was written a year ahead neither holds up pruning nor counts as waiting today", async () => {
  const world = createWorld({ KEEP_HISTORY: "1d", REMIND_AFTER: 0 });
  await world.report({ status: "needs_attention" });
  world.time.step(YEAR);
  await world.report({ status: "failed" });
  world.time.step(-YEAR);
  await world.report({ status: "failed", sessionId: "later" });
  const now = world.now();
  const [today] = readWaiting(world.database, [now - HOUR], [], { now, keptFrom: 0 }).days;
  expect(today.projects.filter(({ ms }) => ms > 0)).toEqual([]);
  await world.advance("26h");
  expect(world.history()).toEqual([]);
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
