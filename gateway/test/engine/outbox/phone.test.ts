import { describe, expect, test } from "vitest";
import { ask, down, fates, finish, isFailing, phoneWith, refusing, texts, up } from "./webhooks.ts";

const titles = (world) => world.alerts.map(({ title }) => title);

test("after an outage the open question comes first, what is over is dropped, and the results are one summary", async () => {
  const world = phoneWith(down);
  await finish(world, 40, { agent: "script" });
  await world.report({ status: "failed", task: "Migrate", sessionId: "broke" });
  for (let n = 0; n < 20; n++) await ask(world, `over ${n}`, "s");
  await ask(world, "open", "s");
  await world.advance("10m");
  world.webhook = up;
  await world.advance("1m");
  expect(world.alerts).toMatchObject([
    { text: "open" },
    { type: "failed", title: "1 failed, 40 finished", text: expect.stringMatching(/^Failed: Migrate.*and 39 more$/s) },
  ]);
  expect(world.history({ action: "dropped" })).toHaveLength(20);
  expect(world.history({ action: "dropped" })[0].detail).toContain("over before it could be delivered");
  expect(world.history({ action: "delivered" }).at(-1).detail).toBe("In a summary of 41.");
});

test("five tickets that fail together are five notifications, each with its own task", async () => {
  const world = phoneWith(down);
  for (let n = 1; n <= 5; n++)
    await world.report({ status: "failed", sessionId: n, task: `Ticket ${n}`, branch: `t${n}` });
  world.webhook = up;
  await world.advance("1s");
  expect(titles(world)).toEqual([1, 2, 3, 4, 5].map((n) => `Failed: Ticket ${n} · t${n} · unknown on MB16`));
});

test("a working day of a result every ten minutes is never held back", async () => {
  const world = phoneWith(up);
  for (let n = 1; n <= 60; n++) {
    await finish(world, 1, { message: `Result ${n}` });
    expect(world.alerts).toHaveLength(n);
    await world.advance("10m");
  }
});

describe("a flood", () => {
  test("holds back neither another agent's result nor its own first failure, and a restart does not release it", async () => {
    const world = phoneWith(up);
    await finish(world, 100);
    await world.advance("2m");
    await finish(world, 20, { message: "again" });
    const before = world.alerts.length;
    await world.restart();
    await finish(world, 1, { agent: "codex", message: "other agent" });
    await world.report({ status: "failed", message: "failure" });
    await world.advance("25m");
    expect(texts(world).slice(before)).toEqual(["other agent", "failure"]);
    expect(isFailing(world)).toBe(false);
    await world.advance("5m");
    expect(titles(world).at(-1)).toBe("20 finished");
  });

  test("is not sent one by one to a server that refuses it", async () => {
    const world = phoneWith(refusing);
    await finish(world, 300);
    await world.advance("5m");
    expect(world.attempts.length).toBeLessThan(12);
  });
});

describe("a usage limit", () => {
  const stop = (world, sessionId, limit, fields = {}) =>
    world.observe([
      { kind: "run_started", sessionId, task: `Ticket ${sessionId}`, ...fields },
      {
        kind: "run_ended",
        sessionId,
        exitCode: 1,
        result: { outcome: "failed", message: "No more.", limit },
        ...fields,
      },
    ]);

  test.each([
    ["with a reset", (world, n, start) => stop(world, n, { resetsAt: start + 4 * 3_600_000 + n * 1000 })],
    ["with none", (world, n) => stop(world, n, {})],
    [
      "in a script's words",
      (world, n) => world.report({ status: "failed", sessionId: n, message: "Usage limit reached" }),
    ],
  ])("%s rings once for 30 tickets, across a restart", async (_, fail) => {
    const world = phoneWith(up);
    const start = world.now();
    for (let n = 1; n <= 30; n++) {
      await fail(world, n, start);
      await world.advance("3m");
      if (n === 1) await world.restart();
    }
    await world.advance("6h");
    expect(world.alerts).toHaveLength(1);
    expect(world.sessions().filter(({ status }) => status === "failed")).toHaveLength(30);
    expect(world.history({ action: "dropped" }).at(-1).detail).toContain("same usage limit");
  });

  test("does not hide another failure, another agent's limit, or the next limit", async () => {
    const world = phoneWith(up);
    const resetsAt = world.now() + 3_600_000;
    await stop(world, "first", { resetsAt });
    await stop(world, "bug", undefined);
    await stop(world, "codex", { resetsAt }, { agent: "codex" });
    await world.advance("61m");
    await stop(world, "next", { resetsAt: resetsAt + 5 * 3_600_000 });
    await stop(world, "weekly", { resetsAt: resetsAt + 72 * 3_600_000 });
    expect(world.alerts.map(({ session }) => session.sessionId)).toEqual(["first", "bug", "codex", "next", "weekly"]);
  });

  test("rings once also when the gateway restarts before its alert is delivered", async () => {
    const world = phoneWith(down);
    for (const id of ["first", "second"]) await stop(world, id, {});
    world.webhook = up;
    await world.restart();
    expect(titles(world)).toEqual([expect.stringContaining("Ticket first")]);
  });
});

describe("a notification is withdrawn", () => {
  test.each([
    ["answered", "needs_attention", (world) => world.report({ status: "working" })],
    ["acknowledged", "needs_attention", (world) => world.ack({ all: true })],
    ["acknowledged", "failed", (world) => world.ack({ all: true })],
  ])("when it is %s (%s), also after a restart", async (_, status, end) => {
    const world = phoneWith(up);
    await world.report({ status });
    await world.restart();
    expect([world.withdrawals, world.engine.pendingAlerts]).toEqual([[], 0]);
    await end(world);
    await world.restart();
    expect(world.withdrawals).toMatchObject([{ id: world.alerts[0].id }]);
    expect(fates(world)).toEqual(["queued", "delivered", "withdrawn"]);
    expect(world.database.all("SELECT 1 FROM outbox")).toEqual([]);
  });

  test("when the agent is closed, and when it was answered while it was being sent", async () => {
    const world = phoneWith(up);
    await world.observe({ kind: "turn_ended", closing: "blocked", attended: true });
    await world.observe({ kind: "ended" });
    expect(world.withdrawals).toHaveLength(1);
    world.webhook = async () => {
      await world.engine.acknowledge({ all: true });
      return up();
    };
    await ask(world, "quick");
    expect(world.withdrawals.map(({ id }) => id)).toEqual(world.alerts.map(({ id }) => id));
  });

  test("when its reminder takes its place", async () => {
    const world = phoneWith(up, { REMIND_AFTER: "10m" });
    await ask(world, "s");
    await world.advance("11m");
    expect(world.alerts).toMatchObject([{}, { reminder: true }]);
    expect(world.withdrawals).toMatchObject([{ id: world.alerts[0].id }]);
  });

  test("but not a result that nobody has seen, nor a dialog that another hides", async () => {
    const world = phoneWith(up);
    await world.report({ status: "failed" });
    await world.report({ status: "working" });
    await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
    await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
    expect(world.withdrawals).toEqual([]);
    expect(world.database.all("SELECT 1 FROM outbox")).toHaveLength(2);
  });

  test("and a server that is too old for that is no fault", async () => {
    const world = phoneWith(({ withdrawal }) => (withdrawal ? refusing() : up()));
    await ask(world, "s");
    await world.ack({ all: true });
    await world.advance("2h");
    expect([world.attempts.length, isFailing(world)]).toEqual([2, false]);
  });
});

test("a success never rings after its session's failure, nor a question just before its reminder", async () => {
  const world = phoneWith(down, { REMIND_AFTER: "10m" });
  await world.report({ status: "completed", message: "Deployed" });
  await world.report({ status: "failed", message: "Rolled back" });
  await ask(world, "Ship it?");
  await world.advance("11m");
  world.webhook = up;
  await world.advance("2m");
  expect(texts(world)).toEqual(["Ship it?", "Rolled back"]);
});

test("a day of successes and failures, each acknowledged, leaves room for questions in ntfy.sh's quota", async () => {
  const world = phoneWith(up);
  for (let n = 0; n < 288; n++) {
    await world.report({ status: n % 2 ? "failed" : "completed", sessionId: n });
    if (n % 3 === 0) await world.ack({ all: true });
    await world.advance("5m");
  }
  expect(world.withdrawals.length).toBeGreaterThan(0);
  expect(world.attempts.length).toBeLessThan(200);
});

test("failures that merely mention a limit each ring", async () => {
  const world = phoneWith(up);
  const failures = [
    { message: "Disk usage limit reached" },
    { message: "FAIL usage_limit.test.ts" },
    { task: "Usage limit reached" },
  ];
  for (const [n, fields] of [...failures, ...failures].entries())
    await world.report({ status: "failed", sessionId: n, ...fields });
  expect(world.alerts).toHaveLength(6);
});

test("a test alert releases the failures that were refused, whatever they have cost", async () => {
  const world = phoneWith(refusing);
  await finish(world, 12, { status: "failed" });
  world.webhook = up;
  await world.engine.sendTestAlert("MB16", new AbortController().signal);
  await world.advance(0);
  expect([titles(world).at(-1), isFailing(world)]).toEqual(["12 failed", false]);
});

test("the button of a dialog that was hidden and shows again still acknowledges it", async () => {
  const world = phoneWith(up);
  await world.observe({ kind: "blocked", reason: "permission", message: "parent" });
  await world.observe({ kind: "blocked", reason: "permission", message: "child", actor: "a" });
  await world.observe({ kind: "unblocked", actor: "a" });
  const [parent, child] = world.alerts.map(({ session }) => session.episode);
  await expect(world.engine.acknowledgeEpisode(child)).rejects.toThrow("moved on");
  await world.engine.acknowledgeEpisode(parent);
  await expect(world.engine.acknowledgeEpisode(parent)).rejects.toThrow("nothing was acknowledged");
});
