import { describe, expect, test } from "vitest";
import { MINUTE, setUp } from "./waiting-session.ts";

const PROMPT = { kind: "prompt", attended: true };
const declared = (status, more = {}) => ({ kind: "declared", declaration: { status, ...more } });
const ago = (world, minutes, ...observations) =>
  observations.map((observation) => ({ ...observation, at: world.now() - minutes * MINUTE }));
const types = (world) => world.alerts.map(({ type }) => type);

describe("what sat in a spool does not undo what came after it", () => {
  test.each([
    ["needs_attention/deadline", "ci", [declared("completed")]],
    ["needs_attention/deadline", undefined, [PROMPT, { kind: "turn_ended" }]],
    ["completed", "ci", [declared("completed", { resolves: ["ci"] })]],
    ["completed", undefined, [declared("completed")]],
    ["waiting", "ci", [declared("waiting", { wait: { id: "ci", deadline: "1h" } })]],
  ])("a session is %s when the wait %s expired after %j", async (expected, id, spooled) => {
    const { world, wait, state } = setUp();
    await wait({ id, deadline: "10m" });
    await world.restart(() => world.advance("20m"));
    await world.observe(ago(world, 15, ...spooled));
    expect(state()).toBe(expected);
  });

  test("a wait's failure stands against an earlier completed", async () => {
    const { world, wait, state } = setUp();
    const handle = await wait({ id: "ci" });
    await world.advance("5m");
    await world.resolve(handle, { outcome: "failed" });
    await world.observe(ago(world, 1, declared("completed")));
    expect([state(), types(world)]).toEqual(["failed/wait_failed", ["failed"]]);
  });

  test("a question stays on the board when the session was closed before it", async () => {
    const { world, say } = setUp();
    await world.observe(PROMPT);
    await world.advance("5m");
    await say("needs_attention");
    await world.observe(ago(world, 1, { kind: "ended" }));
    expect(world.session()).toMatchObject({ status: "needs_attention", ended: true });
  });

  test("a subagent's question is not undone by its parent's later report", async () => {
    const { world, say } = setUp();
    await say("working");
    await world.observe(ago(world, 1, { ...declared("needs_attention"), actor: "a" }));
    expect(types(world)).toEqual(["needs_attention"]);
  });
});

describe("an outage brings no burst of alerts", () => {
  test("a run whose backlog takes two batches is neither stale nor overdue in between", async () => {
    const { world } = setUp();
    await world.advance("2m");
    await world.observe(ago(world, 180, { kind: "prompt" }));
    await world.observe(ago(world, 170, { kind: "turn_ended" }, { kind: "ended" }));
    expect(types(world)).toEqual(["completed"]);
  });

  test("questions that the person answered at the keyboard long ago do not alert, and the open one does", async () => {
    const { world } = setUp();
    const asks = ["First?", "Second?", "Open?"].flatMap((message) => [
      PROMPT,
      declared("needs_attention", { message }),
    ]);
    await world.observe(ago(world, 60, ...asks));
    await world.advance("10s");
    expect(world.alerts).toMatchObject([{ text: "Open?" }]);
  });

  test.each([
    ["a run", { kind: "run_started", deadlineMs: 10 * MINUTE }, { kind: "run_ended", exitCode: 0 }],
    ["a build", { kind: "turn_ended", background: [{ id: "b", type: "shell" }] }, { kind: "task_ended", id: "b" }],
  ])("%s that ended in time while the gateway was down is not called overdue", async (_, start, end) => {
    const { world } = setUp();
    await world.observe(start);
    await world.restart(() => world.advance("20m"));
    await world.advance("15s");
    await world.observe(ago(world, 15, end));
    await world.advance("2m");
    expect(types(world)).toEqual(["completed"]);
  });

  test("a run that is still going when its courier has had time to speak is overdue, and its result late", async () => {
    const { world } = setUp();
    await world.observe({ kind: "run_started", deadlineMs: 10 * MINUTE });
    await world.restart(() => world.advance("20m"));
    await world.advance("100s");
    await world.observe({ kind: "run_ended", exitCode: 0 });
    expect(world.alerts).toMatchObject([{ type: "needs_attention" }, { text: "It finished after its deadline." }]);
  });

  test("a sleeping machine that wakes for a moment now and then is announced once, until its work is heard again", async () => {
    const { world } = setUp();
    await world.observe({ kind: "prompt" });
    world.asleep.add("MB16");
    for (const _ of [1, 2, 3]) {
      await world.advance("5m");
      await world.batch({});
    }
    expect(types(world)).toEqual(["stale"]);
    await world.observe({ kind: "activity" });
    await world.advance("5m");
    expect(types(world)).toEqual(["stale", "stale"]);
  });
});

test("a session that was closed during an outage left at that time, not when the gateway heard of it", async () => {
  const { world } = setUp();
  await world.observe([PROMPT, { kind: "turn_ended", closing: "blocked" }]);
  const asked = world.now();
  await world.restart(() => world.advance("1h"));
  await world.observe(ago(world, 55, { kind: "ended" }));
  expect(Date.parse(world.history({ type: "left" })[0].at) - asked).toBe(5 * MINUTE);
});
