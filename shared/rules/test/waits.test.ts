import { describe, expect, test } from "vitest";
import { COMPLETED, MINUTE, setUp } from "./waiting-session.ts";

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
