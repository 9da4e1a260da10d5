import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const MINUTE = 60_000;
const COMPLETED = { outcome: "completed" };
const subagent = (id) => ({ id, type: "subagent", description: `Task ${id}` });

function setUp(settings = {}) {
  const world = createWorld({ REMIND_AFTER: 0, DESK_WINDOW: 0, ...settings });
  const say = (status, fields = {}) => world.report({ status, agent: "claude-code", sessionId: "s1", ...fields });
  return {
    world,
    say,
    /** Opens a wait, and gives its handle. */
    wait: async (wait = {}, message = undefined) => (await say("waiting", { wait, message })).wait.handle,
    state: () => [world.session().status, world.session().reason].filter(Boolean).join("/"),
    left: () => Date.parse(world.session().wait.deadline) - world.now(),
    actions: () => world.history({ type: "wait" }).map(({ action }) => action),
  };
}

describe("opening", () => {
  test("a bare waiting is a stored wait with an id, a deadline in 30 minutes and a next action", async () => {
    const { world, say, left } = setUp();
    const { wait } = await say("waiting");
    await world.restart();
    expect(world.session().wait).toEqual({ id: wait.id, deadline: wait.deadline, next: expect.stringMatching(/\w/) });
    expect([left(), world.alerts]).toEqual([30 * MINUTE, []]);
  });

  test("its handle is random, and is in no session, alert, history or log", async () => {
    const { world, wait } = setUp({ NOTIFY_WAITING: "on", DEFAULT_DEADLINE: "1m" });
    const handles = [await wait({ id: "a" }), await wait({ id: "b" })];
    const board = world.sessions();
    await world.advance("1m");
    expect(new Set(handles).size).toBe(2);
    expect(world.alerts.map(({ type }) => type)).toEqual(["waiting", "needs_attention", "needs_attention"]);
    for (const handle of handles) {
      expect(handle).toMatch(/^[\da-f-]{36}$/);
      expect(JSON.stringify([board, world.alerts, world.history(), world.logs])).not.toContain(handle);
    }
  });

  test.each([
    ["90", 1.5],
    [90, 1.5],
    ["1h30m", 90],
    ["7d", 7 * 24 * 60],
    ["2030-01-15T14:20:00+02:00", 20],
  ])("a deadline of %j is %d minutes away", async (deadline, minutes) => {
    const { wait, left } = setUp();
    await wait({ deadline });
    expect(left()).toBe(minutes * MINUTE);
  });

  test.each([
    ["2030-01-15T11:59:59Z", /in the past/],
    [0, /is zero/],
    ["0s", /is zero/],
    ["7d1s", /over the limit of 7 days/],
    ["-5m", /neither a duration/],
    ["never", /neither a duration/],
    ["2030-01-16T03:04:05", /with a zone/],
  ])("a deadline of %j is refused, and the open wait stays", async (deadline, message) => {
    const { world, wait } = setUp();
    await wait();
    const before = world.session();
    await expect(wait({ deadline })).rejects.toMatchObject({
      code: "invalid_deadline",
      message: expect.stringMatching(message),
    });
    expect(world.session()).toEqual(before);
  });

  test("the same id extends a wait, and keeps its handle and its next action", async () => {
    const { world, wait, left, actions } = setUp();
    const handle = await wait({ id: "ci", deadline: "10m", next: "Merge" });
    await world.advance("9m");
    expect(await wait({ id: "ci", deadline: "10m" })).toBe(handle);
    await world.advance("9m");
    expect([left(), world.session().wait.next, world.alerts]).toEqual([MINUTE, "Merge", []]);
    expect(actions()).toEqual(["opened", "extended"]);
  });

  test("a session holds several and shows the one due first, up to a limit", async () => {
    const { world, wait } = setUp();
    for (let count = 100; count > 0; count--) await wait({ id: `w${count}`, deadline: `${count}m` });
    expect(world.session().wait.id).toBe("w1");
    await expect(wait({ id: "one more" })).rejects.toMatchObject({ code: "too_many_waits" });
  });

  test("a report that is sent again gets the same handle", async () => {
    const { say } = setUp();
    expect((await say("waiting", { id: "r1" })).wait).toEqual((await say("waiting", { id: "r1" })).wait);
  });
});

describe("ending by a report", () => {
  test.each(["working", "waiting", "completed", "needs_attention", "failed"])(
    "an unnamed wait ends with %s",
    async (status) => {
      const { world, say, wait, state } = setUp();
      const handle = await wait();
      await say(status);
      expect(state()).toBe(status);
      await expect(world.resolve(handle, COMPLETED)).rejects.toMatchObject({ code: "handle_spent" });
    },
  );

  test("a named wait outlasts other reports, and completed stays waiting and says how to close it", async () => {
    const { world, say, wait, state } = setUp();
    await wait({ id: "ci" });
    await say("working");
    const { session, note } = await say("completed");
    expect([session.status, session.wait.id, world.alerts]).toEqual(["waiting", "ci", []]);
    expect(note).toContain('resolves: ["ci"]');
    await say("completed", { resolves: ["ci"] });
    expect([state(), world.session().wait, world.alerts.length]).toEqual(["completed", null, 1]);
  });

  test("failed ends every wait", async () => {
    const { world, say, wait } = setUp();
    await wait({ id: "ci" });
    await say("failed");
    await world.advance("31m");
    expect(world.alerts.map(({ type }) => type)).toEqual(["failed"]);
  });

  test.each([
    ["an unattended agent exits", { attended: false }],
    ["the agent dies", { died: true }],
    ["the person closes the agent", { attended: true }],
  ])("a declared wait is still watched after %s", async (_, ending) => {
    const { world, wait, state } = setUp();
    await world.observe({ kind: "prompt" });
    await wait();
    await world.observe([
      { kind: "turn_ended", message: "I will wait." },
      { kind: "ended", ...ending },
    ]);
    expect([state(), world.session().ended, world.alerts]).toEqual(["waiting", true, []]);
    world.asleep.add("MB16");
    await world.advance("30m");
    expect(world.alerts).toMatchObject([{ session: { reason: "deadline" } }]);
  });
});

describe("resolving", () => {
  test("the last wait completes an idle session, and the first resolution wins", async () => {
    const { world, wait, state } = setUp();
    const handle = await wait({ id: "ci" });
    const outcomes = [{ ...COMPLETED, message: "Green." }, { outcome: "failed" }];
    const [first, second] = await Promise.allSettled(outcomes.map((outcome) => world.resolve(handle, outcome)));
    expect(first.value.wait).toEqual({ id: "ci", outcome: "completed", late: false });
    expect(second.reason.code).toBe("handle_spent");
    expect([state(), world.alerts.map(({ text }) => text)]).toEqual(["completed", ["Green."]]);
  });

  test("with a next action it needs the person, also if another wait ends after it", async () => {
    const { world, wait, state } = setUp();
    const handles = [await wait({ id: "deploy", next: "Run the smoke tests" }), await wait({ id: "ci" })];
    await world.resolve(handles[0], COMPLETED);
    expect([state(), world.alerts]).toEqual(["waiting", []]);
    await world.resolve(handles[1], COMPLETED);
    expect(state()).toBe("needs_attention/wait_resolved");
    expect(world.alerts).toMatchObject([{ next: "Run the smoke tests" }]);
  });

  test("a busy agent is left working", async () => {
    const { world, say, wait, state } = setUp();
    const handle = await wait({ id: "ci", next: "Merge" });
    await say("working");
    await world.resolve(handle, COMPLETED);
    expect([state(), world.session().wait, world.alerts]).toEqual(["working", null, []]);
  });

  test("failed fails the session, however busy its agent is", async () => {
    const { world, wait, state } = setUp();
    const [handle] = [await wait({ id: "ci" }), await wait({ id: "deploy" })];
    await world.observe({ kind: "activity" });
    await world.resolve(handle, { outcome: "failed", message: "3 tests failed." });
    await world.observe([{ kind: "activity" }, { kind: "turn_ended", message: "All done." }]);
    await world.advance("31m");
    expect(state()).toBe("failed/wait_failed");
    expect(world.alerts).toMatchObject([{ text: expect.stringContaining("3 tests failed.") }]);
  });

  test("good news of a wait hides no question", async () => {
    const { world, say, wait, state } = setUp();
    const handle = await wait({ id: "ci" });
    await say("needs_attention", { message: "Which region?" });
    await world.resolve(handle, COMPLETED);
    expect([state(), world.session().message]).toEqual(["needs_attention", "Which region?"]);
  });
});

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

  test("a shell command gets 10 minutes, and once expired holds up no later turn", async () => {
    const { world, state, left } = setUp({ HOLD: 0 });
    const build = { id: "b1", type: "shell", description: "make" };
    await world.observe([prompt, endsTurn(build)]);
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
