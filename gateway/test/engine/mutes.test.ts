import { expect, test } from "vitest";
import { ask, down, texts, up, worldWith } from "./outbox/webhooks.ts";

test.each([
  [{ key: "MB16:codex:a" }, ["b", "c"]],
  [{ project: "Shop" }, ["c"]],
  [{ all: true }, []],
])("a mute of %j keeps back its own alerts, and the board shows it", async (target, heard) => {
  const world = worldWith(up);
  await world.report({ status: "working", agent: "codex", sessionId: "a", project: "shop" });
  await world.mute(target);
  expect(world.session().mutedUntil).toBe(new Date(world.now() + 3_600_000).toISOString());
  for (const [sessionId, project] of Object.entries({ a: "shop", b: "shop", c: "blog" }))
    await world.report({ status: "failed", agent: "codex", sessionId, project, message: sessionId });
  expect(world.sessions().flatMap(({ mutedUntil, sessionId }) => (mutedUntil ? [] : sessionId))).toEqual(heard);
  expect("mutedUntil" in world.engine.summary()).toBe("all" in target);
  expect(world.history({ action: "dropped" })[0].detail).toContain("muted until");

  await world.advance("61m");
  expect(texts(world)).toEqual(heard);
  expect([world.engine.summary(), ...world.sessions()].filter(({ mutedUntil }) => mutedUntil)).toEqual([]);
});

test.each([
  ["by itself", (world) => world.advance("10m")],
  ["by hand", (world) => world.unmute({ all: true })],
  ["while the gateway is down", (world) => world.restart(() => world.advance("1h"))],
])("when a mute ends %s, only the questions that are still open alert, once", async (_, end) => {
  const world = worldWith(up);
  await ask(world, "before");
  await world.mute({ all: true, for: "30m" });
  for (const message of ["open", "answered", "seen"]) await ask(world, message);
  await world.report({ status: "working", agent: "codex", sessionId: "answered" });
  await world.ack({ key: "MB16:codex:seen" });
  await world.restart();
  await world.advance("20m");
  expect(world.alerts).toHaveLength(1);
  await end(world);
  await world.advance("2h");
  expect(world.alerts.slice(1).map(({ text, reminder }) => [text, reminder])).toEqual([
    ["before", true],
    ["open", undefined],
  ]);
});

test("a dialog that was hidden when the mute ended alerts when it shows again", async () => {
  const world = worldWith(up);
  await world.mute({ all: true });
  await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
  await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
  await world.unmute({ all: true });
  await world.observe({ kind: "unblocked", actor: "a" });
  expect(texts(world)).toEqual(["child", "parent"]);
});

test("a mute also stops what waits for the webhook, and its reminders", async () => {
  const world = worldWith(down, { REMIND_AFTER: "10m" });
  await ask(world, "question");
  await world.report({ status: "failed" });
  await world.mute({ all: true });
  world.webhook = up;
  await world.advance("59m");
  expect(world.alerts).toEqual([]);
  await world.advance("2m");
  expect(texts(world)).toEqual(["question"]);
});

test("of two mutes the later end counts, and muting again replaces the end", async () => {
  const world = worldWith(up);
  await world.report({ status: "needs_attention", project: "shop" });
  await world.mute({ all: true, for: "5h" });
  await world.mute({ project: "shop", for: "2h" });
  expect((await world.mute({ all: true, for: "10m" })).mutes).toHaveLength(2);
  await world.advance("119m");
  expect(world.alerts).toHaveLength(1);
  await world.advance("1m");
  expect(world.alerts).toHaveLength(2);
});

test("a mute keeps its length when the clock is put back", async () => {
  const world = worldWith(up);
  await world.mute({ all: true });
  await ask(world, "s");
  world.time.step(-5 * 86_400_000);
  await world.advance("59m");
  expect(world.alerts).toEqual([]);
  await world.advance("2m");
  expect(world.alerts).toHaveLength(1);
});

test("a muted session does not keep quiet the news that its machine went silent", async () => {
  const world = worldWith(up);
  await world.observe(["a", "b"].map((sessionId) => ({ kind: "prompt", sessionId })));
  await world.mute({ key: "MB16:claude-code:a" });
  world.asleep.add("MB16");
  await world.advance("5m");
  expect(world.alerts).toMatchObject([{ title: "MB16 went silent" }]);
});

test.each([
  [{ all: true, for: "8d" }, "over the limit of 7d"],
  [{ all: true, for: "0" }, "above 0"],
  [{ all: true, for: "for ever" }, "is not a duration"],
  [{ key: "MB16:codex:typo" }, "there is no session"],
])("the mute %j is refused", async (request, reason) => {
  await expect(worldWith(up).mute(request)).rejects.toThrow(reason);
});

test("two dialogs whose alerts a mute stopped on their way both ring after it", async () => {
  const world = worldWith(down);
  await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
  await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
  await world.mute({ all: true });
  world.webhook = up;
  await world.advance("61m");
  await world.observe({ kind: "unblocked", actor: "a" });
  expect(texts(world)).toEqual(["child", "parent"]);
});

test("a question that a failure hides rings when the mute ends, though that failure was acknowledged", async () => {
  const world = worldWith(up);
  const { wait } = await world.report({ status: "waiting", wait: { id: "ci", deadline: "5h" } });
  await world.mute({ all: true });
  await world.report({ status: "needs_attention", message: "Migrate?" });
  await world.resolve(wait.handle, { outcome: "failed" });
  await world.ack({ all: true });
  await world.advance("3h");
  expect(world.alerts).toMatchObject([{ type: "needs_attention", text: "Migrate?", silent: false }]);
});

test("a mute that has ended does not come back when the clock is put back", async () => {
  const world = worldWith(up);
  await world.mute({ all: true, for: "5m" });
  await world.advance("45m");
  world.time.step(-3_600_000);
  await ask(world, "s");
  expect(texts(world)).toEqual(["s"]);
});

test("an alert that is being attempted as a mute begins is not attempted again", async () => {
  const world = worldWith(async () => {
    await world.engine.mute({ all: true });
    return down();
  });
  await world.report({ status: "failed" });
  await world.advance("5m");
  expect([world.attempts.length, world.engine.pendingAlerts]).toEqual([1, 0]);
});
