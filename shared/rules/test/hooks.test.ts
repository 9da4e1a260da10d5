import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const PROMPT = { kind: "prompt", task: "Fix checkout" };
const DIALOG = { kind: "blocked", reason: "permission", message: "Bash: make", call: "make" };
const DONE = { kind: "turn_ended", message: "All tests pass." };
const SUBAGENT = { id: "a", type: "subagent", description: "Check the cart" };
const BUILD = { id: "b", type: "shell", description: "Build" };
const declared = (status, more = {}) => ({ kind: "declared", declaration: { status, ...more } });

/** A world with no holds, whose session has begun a turn and then seen these. */
async function after(observations, { attended = true, settings = {} } = {}) {
  const world = createWorld({ HOLD: 0, DESK_WINDOW: 0, REMIND_AFTER: 0, ...settings });
  for (const observation of [{ ...PROMPT, attended }, ...observations]) await world.observe(observation);
  return world;
}

const stateOf = (world) => world.session() && [world.session().status, world.session().reason].join(" ").trim();
const alertsOf = (world) => world.alerts.map(({ type }) => type);

describe("dialogs", () => {
  test.each([
    ["its call's end", { kind: "activity", call: "make", finished: true }],
    ["its actor going on", { kind: "activity" }],
    ["its command's start", { kind: "unblocked", call: "make" }],
    ["the next prompt", PROMPT],
  ])("a dialog is cleared by %s", async (_, next) => {
    expect(stateOf(await after([DIALOG, next]))).toBe("working");
  });

  test.each([
    { kind: "activity" },
    { kind: "unblocked" },
    { kind: "interrupted" },
    DONE,
    declared("completed"),
    { kind: "task_ended", id: "a" },
  ])("a subagent's $kind does not clear its parent's dialog", async (observation) => {
    const world = await after([DIALOG, { ...observation, actor: "a" }]);
    expect([stateOf(world), alertsOf(world)]).toEqual(["needs_attention permission", ["needs_attention"]]);
  });

  test.each([
    { kind: "activity" },
    { kind: "prompt", automatic: true },
    { ...DONE, background: [SUBAGENT] },
    { kind: "turn_failed" },
    declared("working"),
  ])("the parent's $kind does not clear its subagent's dialog", async (observation) => {
    expect(stateOf(await after([{ ...DIALOG, actor: "a" }, observation]))).toBe("needs_attention permission");
  });

  test("a second dialog is a new episode, and the first comes back without a second alert", async () => {
    const world = await after([DIALOG]);
    await world.ack({ key: world.session().key });
    await world.observe({ ...DIALOG, actor: "a", reason: "question", message: "Which cart?" });
    expect(world.session()).toMatchObject({ message: "Which cart?", acknowledged: false });
    await world.observe({ kind: "activity", actor: "a" });
    expect(world.session().message).toBe("Bash: make");
    expect(world.alerts.map(({ text }) => text)).toEqual(["Bash: make", "Which cart?"]);
  });

  test("the same command asked about twice is two alerts", async () => {
    const world = await after([DIALOG, { kind: "activity", call: "make", finished: true }, DIALOG]);
    expect(alertsOf(world)).toEqual(["needs_attention", "needs_attention"]);
  });

  test.each([
    ["an interrupt", [{ kind: "interrupted" }]],
    ["an interrupt and then the turn's end", [{ kind: "interrupted" }, DONE]],
    ["a denial that stops the turn", [{ kind: "unblocked", refused: true }, { kind: "turn_ended" }]],
  ])("%s needs the person, who knows already", async (_, observations) => {
    const world = await after([DIALOG, ...observations]);
    expect(world.session()).toMatchObject({ status: "needs_attention", reason: "interrupted", acknowledged: true });
    expect(world.alerts).toHaveLength(1);
  });

  test("denying a subagent does not hide the parent's result", async () => {
    const world = await after([{ ...DIALOG, actor: "a" }, { kind: "unblocked", actor: "a", refused: true }, DONE]);
    expect(stateOf(world)).toBe("completed");
  });

  test("an unattended turn that ends after a permission that nobody could grant names it", async () => {
    const world = await after([DIALOG, { kind: "activity", finished: true }, DONE], { attended: false });
    expect(world.session()).toMatchObject({ reason: "permission", message: "Nobody could grant: Bash: make" });
    await world.observe([PROMPT, DONE]);
    expect(stateOf(world)).toBe("completed");
  });
});

describe("a turn's end", () => {
  test.each([
    ["Done. Shall I push?", "completed"],
    ["Which branch? 1. main 2. next", "needs_attention question"],
    ["**要推送吗？** 🚀", "needs_attention question"],
    ["Why did it fail? A typo, now fixed.", "completed"],
  ])("with %j is %s", async (message, state) => {
    expect(stateOf(await after([{ ...DONE, message }]))).toBe(state);
  });

  test("in a question is completed where that setting is off", async () => {
    expect(stateOf(await after([{ ...DONE, message: "Push?" }], { settings: { QUESTIONS: "off" } }))).toBe("completed");
  });

  test.each([
    ["failed", DONE],
    ["needs_attention", DONE],
    ["completed", DONE],
    ["completed", { ...DONE, message: "Anything else?" }],
    ["needs_attention", { kind: "turn_failed" }],
  ])("leaves a declared %s as it is, with one alert", async (status, end) => {
    const world = await after([declared(status, { message: "Said." }), end]);
    expect([stateOf(world), world.session().message, alertsOf(world)]).toEqual([status, "Said.", [status]]);
  });

  test("in an error is failed, also where the agent called it done and went on", async () => {
    const world = await after([declared("completed"), { kind: "activity" }, { kind: "turn_failed", message: "529" }]);
    expect(world.session()).toMatchObject({ status: "failed", reason: "error", message: "529" });
  });

  test.each([
    { kind: "task_ended", id: "stray" },
    { kind: "activity", actor: "a" },
    { kind: "activity", finished: true },
    { kind: "turn_failed", actor: "a" },
    { kind: "interrupted" },
    DONE,
  ])("is not undone by a later $kind", async (observation) => {
    const world = await after([DONE, observation]);
    expect([stateOf(world), alertsOf(world)]).toEqual(["completed", ["completed"]]);
  });
});

describe("background work", () => {
  test("makes a wait for each task, and the result stands 15 s after the last one if the agent does not wake", async () => {
    const world = await after([
      { ...DONE, background: [SUBAGENT, BUILD] },
      { kind: "task_ended", id: "b" },
    ]);
    await world.advance("1m");
    expect(world.session()).toMatchObject({ status: "waiting", wait: { id: "a" } });
    await world.observe({ kind: "task_ended", id: "a" });
    await world.advance("14s");
    expect(stateOf(world)).toBe("waiting");
    await world.advance("1s");
    expect(world.alerts).toMatchObject([{ type: "completed", text: "All tests pass." }]);
  });

  test("a command that outlasts 10 minutes is named in its turn's result, and holds up no later turn", async () => {
    const world = await after([{ ...DONE, background: [BUILD] }]);
    await world.advance("10m");
    expect(world.alerts).toMatchObject([{ type: "completed", text: "All tests pass.\nStill running: Build" }]);
    await world.observe([PROMPT, { ...DONE, background: [BUILD] }]);
    expect(alertsOf(world)).toEqual(["completed", "completed"]);
  });
});

describe("a session's end", () => {
  const [CLOSED, DIED] = [{ kind: "ended" }, { kind: "ended", died: true }];
  const WAITING = { ...DONE, background: [SUBAGENT] };

  test.each([[[DONE]], [[WAITING]], [[{ kind: "turn_failed" }]]])(
    "closed by the person after %j, is off the board at once, with no alert",
    async (before) => {
      const world = await after([...before, CLOSED], { settings: { HOLD: "10s" } });
      expect(world.session()).toBeNull();
      await world.advance("1h");
      expect(world.alerts).toEqual([]);
    },
  );

  test.each([[[]], [[DIALOG]], [[DONE, { ...DIALOG, actor: "a" }]]])(
    "a goodbye after %j is a failure, which rings unless it was the person's",
    async (before) => {
      for (const byPerson of [false, true]) {
        const world = await after([...before, { ...CLOSED, byPerson }], { settings: { HOLD: "10s" } });
        expect(world.session()).toMatchObject({ status: "failed", reason: "no_verdict", acknowledged: byPerson });
        expect(alertsOf(world)).toEqual(byPerson ? [] : ["failed"]);
      }
    },
  );

  describe.each([
    ["an unattended end", CLOSED, false],
    ["a death", DIED, true],
  ])("%s", (_, end, attended) => {
    test.each([
      ["completed", [DONE]],
      ["failed error", [{ kind: "turn_failed" }]],
      ["failed no_verdict", []],
      ["failed no_verdict", [DIALOG]],
      ["failed no_verdict", [declared("working")]],
      ["failed abandoned_wait", [WAITING]],
    ])("is %s after %j, and alerts once without a hold", async (state, before) => {
      const world = await after([...before, end, end], { attended, settings: { HOLD: "10s", DESK_WINDOW: "2m" } });
      expect([stateOf(world), world.session().ended]).toEqual([state, true]);
      expect(alertsOf(world)).toEqual([state.split(" ")[0]]);
    });
  });

  test("a session that the person has interrupted counts as attended", async () => {
    expect(stateOf(await after([{ kind: "interrupted" }, PROMPT, DONE, CLOSED], { attended: false }))).toBeNull();
  });

  test("a declared wait outlives the process, and a resumed session is live again", async () => {
    const world = await after([declared("waiting"), DONE, DIED]);
    expect(world.session()).toMatchObject({ status: "waiting", ended: true });
    await world.observe(PROMPT);
    expect(world.session()).toMatchObject({ status: "working", ended: false });
  });
});

test("a goodbye in mid-turn that is sent again after a restore does not bring its failure back", async () => {
  const world = createWorld();
  await world.observe({ kind: "blocked", reason: "permission", attended: true });
  await world.observe({ kind: "ended", attended: true, resent: true });
  expect(world.sessions()).toEqual([]);
});
