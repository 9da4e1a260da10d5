import { describe, expect, test } from "vitest";
import { setUp } from "./waiting-session.ts";

const PROMPT = { kind: "prompt", attended: true };
const DIALOG = { kind: "blocked", reason: "permission", message: "Bash: make", call: "make" };
const QUESTION = { kind: "turn_ended", message: "Which branch?" };
const declared = (status, more = {}) => ({ kind: "declared", declaration: { status, ...more } });
const texts = (world) => world.alerts.map(({ text }) => text);

describe("old news hides no new", () => {
  test.each([
    ["needs_attention/question", QUESTION],
    ["failed/error", { kind: "turn_failed" }],
    ["failed/no_verdict", { kind: "ended", died: true }],
  ])("after a deadline that the person has acknowledged, %s shows and alerts", async (expected, observation) => {
    const { world, wait, state } = setUp({ HOLD: 0 });
    await world.observe(PROMPT);
    await wait({ id: "ci", deadline: "1m" });
    await world.advance("1m");
    await world.ack({ all: true });
    await world.observe([{ kind: "activity" }, observation]);
    expect([state(), world.alerts.length]).toEqual([expected, 2]);
  });

  test.each([QUESTION, declared("needs_attention", { message: "Which branch?" })])(
    "a parent's $kind asks over its subagent's dialog, which is back once that is answered",
    async (question) => {
      const { world } = setUp({ HOLD: 0 });
      await world.observe([PROMPT, { ...DIALOG, actor: "a" }, question, PROMPT]);
      expect([world.session().message, texts(world)]).toEqual(["Bash: make", ["Bash: make", "Which branch?"]]);
    },
  );

  test("a wait's deadline alerts behind a dialog, and the run's own does not", async () => {
    const { world, wait } = setUp({ HOLD: 0, RUN_DEADLINE: "1m" });
    await wait({ id: "ci", deadline: "5m" });
    await world.observe(DIALOG);
    await world.advance("5m");
    expect(texts(world)).toEqual(["Bash: make", expect.stringContaining('"ci" passed its deadline')]);
  });

  test.each([
    ["needs_attention/question", QUESTION, 2],
    ["failed", { kind: "turn_ended", message: "That was a leftover." }, 1],
  ])("after an acknowledged failure, a turn that nobody began gives %s for %j", async (expected, end, alerts) => {
    const { world, state } = setUp({ HOLD: 0 });
    await world.observe([PROMPT, declared("failed"), { kind: "turn_ended" }]);
    await world.ack({ all: true });
    await world.observe([{ kind: "prompt", automatic: true }, end]);
    expect([state(), world.alerts.length]).toEqual([expected, alerts]);
  });

  test("a subagent's question whose alert was given up alerts when it is asked again", async () => {
    const { world, say } = setUp();
    for (const outcome of ["refused", "delivered"]) {
      world.webhook = () => ({ outcome, why: "it answered HTTP 404" });
      await say("needs_attention", { subagent: "a", message: "Which cart?" });
    }
    expect(texts(world)).toEqual(["Which cart?"]);
  });

  test.each([
    ["does not wake", (world) => world.advance("15s")],
    ["exits", (world) => world.observe({ kind: "ended" })],
  ])("a refused permission is no success when background work ends and the agent %s", async (_, then) => {
    const { world, state } = setUp({ HOLD: 0 });
    const ends = { kind: "turn_ended", message: "Done.", background: [{ id: "b", type: "shell" }] };
    await world.observe([DIALOG, { kind: "unblocked", refused: true }, ends, { kind: "task_ended", id: "b" }]);
    await then(world);
    expect([state(), world.session().message]).toEqual([
      "needs_attention/permission",
      "Nobody could grant: Bash: make",
    ]);
  });
});

describe("what the person has dealt with stays quiet", () => {
  test("there is no reminder of a session that they have closed", async () => {
    const { world } = setUp({ HOLD: 0, REMIND_AFTER: "10m" });
    await world.observe([PROMPT, QUESTION, { kind: "ended" }]);
    await world.advance("11m");
    expect(texts(world)).toEqual(["Which branch?"]);
  });

  test("what they acknowledged is still acknowledged after a passing dialog", async () => {
    const { world } = setUp({ REMIND_AFTER: "10m" });
    await world.observe([PROMPT, declared("needs_attention")]);
    await world.ack({ all: true });
    await world.observe([DIALOG, { kind: "activity" }]);
    await world.advance("11m");
    expect([world.session().acknowledged, world.alerts.length]).toEqual([true, 1]);
  });
});
