import { describe, expect, test } from "vitest";
import { createWorld } from "../../../../test/support/world.ts";
import { exitCodeOf, foldSession } from "../../src/run/verdict.ts";

const start = (fields = {}) => ({ kind: "run_started", ...fields });
const exit = (exitCode, fields = {}) => ({ kind: "run_ended", exitCode, ...fields });
const prints = (result) => exit(0, { result: { outcome: "completed", ...result } });
const says = (status, fields = {}) => ({ kind: "declared", declaration: { status, ...fields } });
const stop = (message, background = []) => ({ kind: "turn_ended", message, background });
const PROMPT = { kind: "prompt", task: "fix the checkout bug" };
const CLOSE = { kind: "ended" };
const STRICT = start({ requireVerdict: true });
const SUBAGENT = { id: "a1", type: "subagent", description: "Check tests" };
const stateOf = (session) => [session.status, session.reason].filter(Boolean).join("/");

/** Each step is an observation, or a time that passes. */
async function play(steps, world = createWorld({ HOLD: 0, REMIND_AFTER: 0 })) {
  const journal = [];
  for (const step of steps) {
    if (typeof step === "string") await world.advance(step);
    else {
      journal.push({ at: world.now(), agent: "claude-code", sessionId: "s1", ...step });
      await world.observe(step);
    }
  }
  return { world, journal, alerts: world.alerts.map(({ session }) => stateOf(session)) };
}

describe("a run alerts once, and the work machine comes to the gateway's verdict by itself", () => {
  const asksPermission = { kind: "blocked", reason: "permission", message: "Bash: make", call: "c", actor: undefined };
  test.each([
    ["a plain command exits 0", [start(), exit(0)], "completed", 0, "finished"],
    ["it is killed", [start(), exit(137)], "failed/error", 70, "code 137 (SIGKILL)"],
    ["it reports progress, and exits 0", [start(), says("working"), exit(0)], "completed", 0, "finished"],
    [
      "hooks, the tool and the output all say done",
      [
        start(),
        PROMPT,
        says("completed", { message: "Fixed." }),
        stop("Bye."),
        CLOSE,
        prints({ message: "Bye.", cost: "$0.42" }),
      ],
      "completed",
      0,
      "Fixed.\nBye.\nCost: $0.42",
    ],
    [
      "a long result keeps its cost",
      [start(), prints({ message: "x".repeat(5000), cost: "$1.00" })],
      "completed",
      0,
      "…\nCost: $1.00",
    ],
    ["it declares completed, and exits 1", [start(), says("completed"), exit(1)], "failed/error", 70, "code 1"],
    [
      "it declares failed, and exits 0",
      [start(), PROMPT, says("failed", { message: "No." }), stop("Bye."), exit(0)],
      "failed",
      70,
      "No.",
    ],
    ["it prints an error", [start(), prints({ outcome: "failed", message: "Limit." })], "failed/error", 70, "Limit."],
    [
      "its turn fails",
      [start(), PROMPT, { kind: "turn_failed", message: "Limit." }, CLOSE, exit(1)],
      "failed/error",
      70,
      "Limit.",
    ],
    [
      "it abandons a subagent",
      [start(), PROMPT, stop("I will wait.", [SUBAGENT]), CLOSE, prints({ message: "I will wait." })],
      "failed/abandoned_wait",
      71,
      "Check tests",
    ],
    [
      "only its output shows that",
      [start(), prints({ abandoned: true })],
      "failed/abandoned_wait",
      71,
      "background work",
    ],
    [
      "it leaves a dev server running",
      [start(), PROMPT, stop("Up.", [{ id: "b", type: "shell", endless: true }]), exit(0)],
      "completed",
      0,
      "Up.",
    ],
    ["it exits in mid-turn", [start(), PROMPT, CLOSE, exit(0)], "failed/no_verdict", 72, "half done"],
    [
      "its last hook is lost, but it prints a result",
      [start(), PROMPT, CLOSE, prints({ message: "Done." })],
      "completed",
      0,
      "Done.",
    ],
    [
      "a verdict is required, and it only talks",
      [STRICT, PROMPT, stop("I will wait."), prints({})],
      "failed/no_verdict",
      72,
      "I will wait.",
    ],
    [
      "a verdict is required, and given",
      [STRICT, says("completed", { message: "Fixed." }), exit(0)],
      "completed",
      0,
      "Fixed.",
    ],
    ["its supervisor dies", [start(), PROMPT, exit(undefined)], "failed/no_verdict", 72, "supervisor died"],
    [
      "it prints a refusal",
      [start(), prints({ refused: "Bash: make" })],
      "needs_attention/permission",
      73,
      "Bash: make",
    ],
    [
      "it ends in a question",
      [start(), PROMPT, stop("Which one?"), exit(0)],
      "needs_attention/question",
      73,
      "Which one?",
    ],
    [
      "only its output shows the question",
      [start(), prints({ message: "Which one?" })],
      "needs_attention/question",
      73,
      "Which",
    ],
    [
      "the deadline stops it",
      [start({ deadlineMs: 60_000, onDeadline: "stop" }), PROMPT, "70s", CLOSE, exit(143, { stopped: true })],
      "failed/deadline",
      124,
      "half done",
    ],
    [
      "a named wait expires",
      [start(), says("waiting", { wait: { id: "ci", deadline: "1m" } }), "2m", exit(0)],
      "needs_attention/deadline",
      124,
      '"ci"',
    ],
  ])("%s", async (_, steps, state, code, words) => {
    const { world, journal, alerts } = await play(steps);
    expect(alerts).toEqual([state]);
    expect(world.alerts[0].text).toContain(words);
    expect([stateOf(world.session()), world.session().ended]).toEqual([state, true]);
    const { session } = foldSession(journal, true);
    expect([stateOf(session), exitCodeOf(session)]).toEqual([state, code]);
    await world.advance("21m");
    expect(world.alerts).toHaveLength(1);
  });

  test("a permission that hooks saw refused, and the output names too", async () => {
    const steps = [
      start(),
      PROMPT,
      asksPermission,
      { kind: "activity" },
      stop("Done."),
      prints({ refused: "Bash: make" }),
    ];
    expect((await play(steps, createWorld())).alerts).toEqual(["needs_attention/permission"]);
  });
});

test("a declared wait outlives its run, which is no success until the wait is resolved", async () => {
  const { world } = await play([STRICT, PROMPT]);
  const { results } = await world.observe(says("waiting", { wait: { id: "ci" } }));
  await play([stop("CI runs."), CLOSE, prints({ message: "CI runs." })], world);
  expect([world.session().status, exitCodeOf(world.session()), world.alerts]).toEqual(["waiting", 75, []]);
  await world.resolve(results[0].answer.wait.handle, { outcome: "completed", message: "CI is green." });
  expect(world.alerts).toMatchObject([{ type: "completed", text: "CI is green." }]);
});

test("at its deadline a run alerts and goes on, and its result says that it was late", async () => {
  const { world } = await play([start({ deadlineMs: 60_000 }), PROMPT, "61s", { kind: "activity" }]);
  expect(stateOf(world.session())).toBe("needs_attention/deadline");
  const { alerts } = await play([stop("Done."), exit(0)], world);
  expect(alerts).toEqual(["needs_attention/deadline", "completed"]);
  expect(world.alerts[1].text).toBe("It finished after its deadline.\nDone.");
});

test("a run that has gone stale still alerts at its deadline", async () => {
  const { world } = await play([start({ deadlineMs: 3_600_000 }), PROMPT, "61m"]);
  expect(world.alerts.map(({ type }) => type)).toEqual(["stale", "needs_attention"]);
});

test("a quiet command without hooks never goes stale, and has the gateway's deadline", async () => {
  const { world, alerts } = await play([start(), "119m"]);
  expect([world.session().stale, alerts]).toEqual([false, []]);
  expect((await play(["1m"], world)).alerts).toEqual(["needs_attention/deadline"]);
});

test("a supervisor that should have stopped the work, and says nothing, is not waited for", async () => {
  expect((await play([start({ deadlineMs: 60_000, onDeadline: "stop" }), "3m"])).alerts).toEqual([
    "needs_attention/deadline",
  ]);
});

test("a second attempt under the same id does not inherit the first one's verdict", async () => {
  const { world } = await play([STRICT, says("failed"), exit(0), STRICT]);
  expect(world.session()).toMatchObject({ status: "working", ended: false });
  expect((await play([exit(0)], world)).alerts).toEqual(["failed", "failed/no_verdict"]);
});

test("the task that run was given outranks the prompt", async () => {
  expect((await play([start({ task: "SHOP-7" }), PROMPT])).world.session().task).toBe("SHOP-7");
});

test("an agent that a person uses under run alerts as without it, and leaves when they close it", async () => {
  const { world, alerts } = await play([start(), { ...PROMPT, attended: true }, stop("Done."), "3m", CLOSE, exit(0)]);
  expect([world.session(), alerts]).toEqual([null, ["completed"]]);
});
