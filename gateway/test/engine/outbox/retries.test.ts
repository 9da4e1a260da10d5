import { describe, expect, test } from "vitest";
import { ask, down, fates, finish, isFailing, refusing, texts, up, worldWith } from "./webhooks.ts";

const gaps = ({ attempts }) => attempts.slice(1).map(({ at }, index) => at - attempts[index].at);

test("retries begin after 250 ms, double up to a minute, and keep the alert's id", async () => {
  const world = worldWith(down);
  await world.report({ status: "failed" });
  await world.advance("4m");
  expect(gaps(world)).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  expect(new Set(world.attempts.map(({ alert }) => JSON.stringify(alert))).size).toBe(1);
});

test("Retry-After holds back every session's alerts", async () => {
  const world = worldWith(() => ({ ...down(), retryAfterMs: 30_000 }));
  await world.report({ status: "failed" });
  world.webhook = up;
  await ask(world, "other");
  await world.advance("29s");
  expect(world.attempts).toHaveLength(1);
  await world.advance("1s");
  expect(world.alerts.map(({ type }) => type)).toEqual(["needs_attention", "failed"]);
});

test("a result is given up after a day, and an open question never is", async () => {
  const world = worldWith(down);
  for (const status of ["completed", "needs_attention"]) await world.report({ status, sessionId: status });
  await world.advance("26h");
  world.webhook = up;
  await world.advance("1m");
  expect(world.alerts.map(({ type }) => type)).toEqual(["needs_attention"]);
  expect(world.history().find(({ action }) => action === "given_up")).toMatchObject({
    status: "completed",
    detail: expect.stringContaining("24 hours"),
  });
});

test("a restart sends what was pending, also days later, and nothing that was delivered", async () => {
  const world = worldWith(up, { KEEP_COMPLETED: "7d" });
  await world.report({ status: "completed", sessionId: "delivered" });
  world.webhook = down;
  await world.report({ status: "failed", sessionId: "pending" });
  const board = world.sessions();
  world.webhook = up;
  await world.restart(() => world.advance("2d"));
  await world.restart();
  expect(world.alerts.map(({ type }) => type)).toEqual(["completed", "failed"]);
  expect(world.sessions()).toEqual(board);
});

describe("after an outage", () => {
  test("what is over arrives silently and in its session's order, and what is ahead of the question goes first", async () => {
    const world = worldWith(down);
    await finish(world, 30);
    for (const message of ["first", "second", "open"]) await ask(world, message, "s");
    await ask(world, "seen");
    await world.ack({ key: "MB16:codex:seen" });
    await world.advance("3m");
    world.webhook = up;
    await world.advance("1m");
    expect(world.alerts[0].text).toBe("first");
    const questions = world.alerts.filter(({ type }) => type === "needs_attention");
    expect(questions.map(({ text, over, silent }) => [text, over, silent])).toEqual([
      ["first", true, true],
      ["second", true, true],
      ["open", undefined, false],
      ["seen", true, true],
    ]);
    expect(world.alerts.filter(({ type, over }) => type === "completed" && !over)).toHaveLength(30);
  });

  test("a failure that was acknowledged is over, though the session has moved on and the gateway restarted", async () => {
    const world = worldWith(down);
    await world.report({ status: "failed" });
    await world.ack({ all: true });
    await world.report({ status: "working" });
    world.webhook = up;
    await world.restart();
    expect(world.alerts).toMatchObject([{ type: "failed", over: true, silent: true }]);
  });

  test("a dialog that another one hides still rings, as it will not alert again", async () => {
    const world = worldWith(down);
    await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
    await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
    await world.observe({ kind: "unblocked", actor: "a" });
    world.webhook = up;
    await world.advance("5s");
    expect(world.alerts.filter(({ silent }) => !silent)).toMatchObject([{ text: "parent" }]);
  });
});

describe("a refusal", () => {
  test("of a success is final, history says why, and the same report then alerts again", async () => {
    const world = worldWith(refusing);
    await world.report({ status: "completed" });
    await world.advance("90m");
    expect(world.attempts).toHaveLength(1);
    expect(world.history().at(-1)).toMatchObject({ action: "given_up", detail: "it answered HTTP 404" });
    world.webhook = up;
    await world.report({ status: "completed" });
    expect(world.alerts).toHaveLength(1);
  });

  test("of a failure is followed by an offer after a minute, then hourly, for a day", async () => {
    const world = worldWith(refusing);
    await world.report({ status: "failed" });
    await world.advance("30h");
    expect(gaps(world)).toEqual([60_000, ...Array(24).fill(3_600_000)]);
    expect(fates(world)).toEqual(["queued", "refused", "given_up"]);
  });

  test("of a question is followed by offers for as long as it is open", async () => {
    const world = worldWith(refusing);
    await ask(world, "s");
    await world.advance("30h");
    expect(world.attempts).toHaveLength(31);
    await world.report({ status: "working", agent: "codex", sessionId: "s" });
    await world.advance("3h");
    expect(world.attempts).toHaveLength(31);
    expect(fates(world)).toEqual(["queued", "refused", "dropped"]);
  });

  test("is forgotten as soon as the webhook takes anything else", async () => {
    const world = worldWith(refusing);
    await world.report({ status: "failed", message: "refused" });
    await world.advance("5m");
    world.webhook = up;
    await finish(world, 1, { message: "other" });
    expect(texts(world)).toEqual(["other", "refused"]);
    expect(isFailing(world)).toBe(false);
  });

  test("is followed by an offer when the same is reported again, with no second alert", async () => {
    const world = worldWith(refusing);
    await world.report({ status: "failed" });
    world.webhook = up;
    await world.report({ status: "failed" });
    expect(world.alerts).toMatchObject([{ id: world.attempts[0].alert.id }]);
  });

  test("does not let the session's next alert overtake, if the webhook now takes both", async () => {
    const world = worldWith(refusing);
    await world.report({ status: "failed", message: "first" });
    await world.report({ status: "working" });
    world.webhook = up;
    await world.report({ status: "completed", message: "second" });
    expect(texts(world)).toEqual(["first", "second"]);
  });

  test("of one alert for its own sake holds up no other, and is not repeated after each", async () => {
    const world = worldWith((alert) => (alert.text === "bad" ? refusing() : up()));
    await world.report({ status: "failed", message: "bad" });
    await finish(world, 50);
    await ask(world, "question");
    await world.report({ status: "completed", message: "same session" });
    await world.advance("1s");
    expect(world.alerts).toHaveLength(52);
    expect(world.attempts.length).toBeLessThan(52 + 5);
  });

  test.each(["completed", "failed"])("of %s can be followed by an offer by hand, once", async (status) => {
    const world = worldWith(refusing);
    await world.report({ status });
    const { id } = world.attempts[0].alert;
    world.webhook = up;
    await world.engine.retryAlert(id);
    await world.advance(0);
    expect(world.alerts).toMatchObject([{ id }]);
    await expect(world.engine.retryAlert(id)).rejects.toThrow("no alert with this id has been given up");
  });
});

describe("delivery is failing", () => {
  const testAlert = (world) => world.engine.sendTestAlert("MB16", new AbortController().signal);

  test.each([
    ["an error", down],
    ["an hour of Retry-After", () => ({ ...down(), retryAfterMs: 3_600_000 })],
  ])("once an alert has waited 30 s behind %s, also after a restart, until it gets through", async (_, webhook) => {
    const world = worldWith(webhook);
    const announced = [];
    world.engine.on("summary", ({ deliveryFailing }) => announced.push(deliveryFailing));
    await ask(world, "s");
    await world.advance("29s");
    expect(isFailing(world)).toBe(false);
    await world.advance("2s");
    expect(announced.at(-1)).toBe(true);
    await world.restart();
    expect(isFailing(world)).toBe(true);
    world.webhook = up;
    await world.advance("1h");
    expect(isFailing(world)).toBe(false);
    expect(fates(world).at(-1)).toBe("delivered");
  });

  test("when an alert cannot even be attempted", async () => {
    const world = worldWith(() => {
      throw new URIError("URI malformed");
    });
    // The world stops at a logged error, and here one is expected.
    world.logs.push = () => 0;
    await world.report({ status: "failed" });
    await world.advance("31s");
    expect(isFailing(world)).toBe(true);
  });

  test.each(["completed", "failed"])(
    "from a refusal of %s, across a restart, until a test goes through",
    async (status) => {
      const world = worldWith(refusing);
      await world.report({ status });
      expect(isFailing(world)).toBe(true);
      await world.restart();
      expect(await testAlert(world)).toMatchObject({ delivered: false });
      expect(isFailing(world)).toBe(true);
      world.webhook = up;
      expect(await testAlert(world)).toMatchObject({ delivered: true });
      expect(isFailing(world)).toBe(false);
      await world.restart();
      expect(isFailing(world)).toBe(false);
    },
  );

  test("no longer once a test has gone through a Retry-After, as the question follows it", async () => {
    const world = worldWith(() => ({ ...down(), retryAfterMs: 3_600_000 }));
    await ask(world, "waits");
    await world.advance("5m");
    world.webhook = up;
    await testAlert(world);
    expect(texts(world).at(-1)).toBe("waits");
    expect(isFailing(world)).toBe(false);
  });
});

test("a question does not wait while its session's refused failures are each refused again", async () => {
  const world = worldWith(({ type }) => (type === "failed" ? refusing() : up()));
  for (let n = 0; n < 100; n++) {
    await world.report({ status: "failed", message: n });
    await world.advance("5s");
  }
  await world.report({ status: "needs_attention", message: "question" });
  expect(texts(world)).toEqual(["question"]);
});

test("a retry by hand that meets the alert's delivery harms no later alert", async () => {
  const world = worldWith(refusing);
  await world.report({ status: "failed", message: "first" });
  world.webhook = ({ id }) => {
    world.webhook = up;
    void world.engine.retryAlert(id);
    return up();
  };
  await world.advance("2m");
  await ask(world, "second");
  await world.restart();
  expect(texts(world)).toEqual(["first", "second"]);
});

test("an alert that quiet hours held silent makes a sound if it arrives after them", async () => {
  const world = worldWith(down, { QUIET_HOURS: "22:00-07:00" });
  await world.advance(new Date(world.now()).setHours(30, 30) - world.now());
  await ask(world, "s");
  await world.advance("1h");
  world.webhook = up;
  await world.advance("1m");
  expect([world.attempts[0].alert.silent, world.alerts[0].silent]).toEqual([true, false]);
});

test("a hidden dialog's alert that the first release stored is not taken for over", async () => {
  const world = worldWith(down);
  await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
  await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
  world.webhook = up;
  await world.restart(async () => world.database.write(() => world.database.run("UPDATE outbox SET serial = NULL")));
  expect(world.alerts.map(({ silent }) => silent)).toEqual([false, false]);
});
