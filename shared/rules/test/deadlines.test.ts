import { describe, expect, test } from "vitest";
import { COMPLETED, MINUTE, setUp } from "./waiting-session.ts";

const subagent = (id) => ({ id, type: "subagent", description: `Task ${id}` });

describe("the deadline", () => {
  test.each(["needs_attention", "failed"])("gives %s on time, once, with the next action", async (onDeadline) => {
    const { world, wait, state } = setUp();
    await wait({ deadline: "10m", next: "Look at the deploy", onDeadline }, "Deploy 42");
    await world.advance(10 * MINUTE - 1);
    expect(state()).toBe("waiting");
    await world.advance(1);
    expect(state()).toBe(`${onDeadline}/deadline`);
    await world.restart();
    await world.advance("10m");
    expect(world.alerts).toMatchObject([{ next: "Look at the deploy", text: expect.stringContaining("Deploy 42") }]);
  });

  test("neither tool activity nor the turn's end hides it, and the person's next prompt does", async () => {
    const { world, wait, state } = setUp();
    await wait({ id: "ci", deadline: "1m" });
    await world.advance("1m");
    await world.observe([{ kind: "activity" }, { kind: "turn_ended", message: "Done." }]);
    expect(state()).toBe("needs_attention/deadline");
    await world.observe({ kind: "prompt" });
    expect(state()).toBe("working");
  });

  test("half-done work is never called done, whatever was declared and however the other waits end", async () => {
    const { world, say, wait, state } = setUp();
    const [, other] = [await wait({ id: "ci", deadline: "1m" }), await wait({ id: "deploy" })];
    await say("completed");
    await world.advance("1m");
    await world.resolve(other, COMPLETED);
    expect([state(), world.alerts.length]).toEqual(["needs_attention/deadline", 1]);
  });

  test("each of two waits that fall due together is an alert", async () => {
    const { world, wait } = setUp();
    for (const id of ["a", "b"]) await wait({ id, deadline: "1m", next: id });
    await world.advance("1m");
    expect(world.alerts.map(({ next }) => next)).toEqual(["a", "b"]);
  });

  test("a report that resolves an expired wait is a late result too, and the first one wins", async () => {
    const { world, say, wait, state, actions } = setUp();
    const handle = await wait({ id: "ci", deadline: "1m" });
    await world.advance("2m");
    await say("completed", { resolves: ["ci"] });
    expect([state(), actions()]).toEqual(["completed", ["opened", "expired", "late"]]);
    await expect(world.resolve(handle, COMPLETED)).rejects.toMatchObject({ code: "handle_spent" });
  });

  test.each(["completed", "failed"])("a late %s is recorded as late and shown, also off the board", async (outcome) => {
    const { world, wait, actions } = setUp();
    const handle = await wait({ id: "ci", deadline: "1m" });
    await world.advance("1m");
    await world.ack({ all: true });
    await world.advance("16m");
    expect(world.session()).toBeNull();
    expect((await world.resolve(handle, { outcome, message: "At last." })).wait.late).toBe(true);
    expect(world.alerts[1]).toMatchObject({
      type: outcome,
      text: expect.stringMatching(/after its deadline.\nAt last/),
    });
    expect(actions()).toEqual(["opened", "expired", "late"]);
    await expect(world.resolve(handle, COMPLETED)).rejects.toMatchObject({ code: "handle_spent" });
  });
});

describe("restarts and clock steps", () => {
  test("what fell due while the gateway was down expires as it starts, and the rest on time", async () => {
    const { world, wait } = setUp();
    for (const deadline of ["5m", "20m"]) await wait({ id: deadline, deadline });
    await world.restart(() => world.advance("10m"));
    expect(world.alerts).toHaveLength(1);
    await world.advance("10m");
    expect(world.alerts).toHaveLength(2);
  });

  test("the first board after a restart shows no overdue wait as waiting", async () => {
    const { world, wait, state } = setUp();
    await wait({ deadline: "5m" });
    let first = "";
    await world.restart(() => {
      world.time.step(10 * MINUTE);
      setImmediate(() => (first = state()));
    });
    expect(first).toBe("needs_attention/deadline");
  });

  test.each([
    ["the clock is put back", (world) => world.time.step(-24 * 60 * MINUTE)],
    ["a Pi boots in the past", (world) => world.restart(() => world.time.step(-24 * 60 * MINUTE))],
  ])("when %s, a wait is no longer for it", async (_, upset) => {
    const { world, wait, state } = setUp();
    await wait({ deadline: "10m" });
    await upset(world);
    await world.advance("9m59s");
    expect(state()).toBe("waiting");
    await world.advance("10s");
    expect(state()).toBe("needs_attention/deadline");
  });

  test("when the clock jumps past a deadline, the wait expires by the next heartbeat", async () => {
    const { world, wait, state } = setUp();
    await wait({ deadline: "1h" });
    world.time.step(120 * MINUTE);
    await world.advance("30s");
    expect([state(), world.alerts.length]).toEqual(["needs_attention/deadline", 1]);
  });

  test("a result that beats the reconciler to an overdue wait is still late", async () => {
    const { world, wait } = setUp();
    const handle = await wait({ deadline: "1h" });
    world.time.step(120 * MINUTE);
    expect((await world.resolve(handle, COMPLETED)).wait.late).toBe(true);
  });

  test("a wait that sat in a spool counts from when it was declared, on a machine with a wrong clock", async () => {
    const { world, left } = setUp();
    const declaration = { status: "waiting", wait: { deadline: "20m" } };
    const observations = [{ seq: 1, kind: "declared", at: 1000, agent: "codex", sessionId: "s1", declaration }];
    await world.batch({ sentAt: 1000 + 5 * MINUTE, observations });
    expect(left()).toBe(15 * MINUTE);
  });
});

describe("background work", () => {
  const endsTurn = (...background) => ({ kind: "turn_ended", message: "Started.", background });
  const prompt = { kind: "prompt", attended: true };

  test("an unattended shell command gets 10 minutes, and once expired holds up no later turn", async () => {
    const { world, state, left } = setUp({ HOLD: 0 });
    const build = { id: "b1", type: "shell", description: "make" };
    await world.observe([{ ...prompt, attended: false }, endsTurn(build)]);
    expect([state(), left()]).toEqual(["waiting", 10 * MINUTE]);
    await world.advance("10m");
    expect(state()).toBe("needs_attention/deadline");
    await world.observe([prompt, endsTurn(build)]);
    expect(state()).toBe("completed");
  });

  test("an endless command makes no wait", async () => {
    const { world, state } = setUp();
    await world.observe([prompt, endsTurn({ id: "b1", type: "shell", endless: true })]);
    expect(state()).toBe("completed");
  });

  test.each([
    [false, "needs_attention/deadline"],
    [true, "working"],
  ])("a busy session (attended: %s) is %s after RUN_DEADLINE", async (attended, expected) => {
    const { world, state } = setUp({ RUN_DEADLINE: "5m" });
    await world.observe({ kind: "prompt", attended });
    await world.advance("5m");
    await world.observe({ kind: "activity" });
    expect(state()).toBe(expected);
  });

  test("three subagents that finish while the parent is busy and the webhook is down are one alert, with the result", async () => {
    const { world, state } = setUp();
    const tasks = ["a", "b", "c"].map(subagent);
    world.webhook = () => ({ outcome: "retry", why: "HTTP 503" });
    await world.observe([prompt, ...tasks.map((background) => ({ kind: "task_started", background }))]);
    for (const { id } of tasks) {
      await world.observe([
        { kind: "declared", actor: id, declaration: { status: "completed", message: `${id} is done` } },
        { kind: "task_ended", id },
        { kind: "activity" },
      ]);
      await world.advance("20s");
      expect(state()).toBe("working");
    }
    await world.observe({ kind: "turn_ended", message: "All three agree.", background: [] });
    await world.advance("5m");
    await world.restart();
    expect([world.attempts.length > 1, world.alerts]).toEqual([true, []]);
    world.webhook = () => ({ outcome: "delivered" });
    await world.advance("5m");
    expect(world.alerts).toMatchObject([{ type: "completed", text: "All three agree." }]);
  });
});
