import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const DIALOG = { kind: "blocked", reason: "permission", message: "Bash: make", attended: true };
const DONE = { kind: "turn_ended", message: "All tests pass.", attended: true };
const FAILED = { kind: "turn_failed", attended: true };

const reasons = (world, action) =>
  world.history().flatMap((event) => (event.type === "alert" && event.action === action ? event.detail : []));

/** Seconds until the first alert, or null if there is none in ten minutes. `meanwhile` runs every second. */
async function secondsToAlert(world, meanwhile = async (_second) => {}) {
  for (let second = 0; second < 600; second++) {
    if (world.alerts.length > 0) return second;
    await meanwhile(second);
    await world.advance("1s");
  }
  return null;
}

const typing =
  (world, machine = "MB16") =>
  async (second) =>
    second % 30 === 0 && world.batch({ presentAt: world.now() }, machine);

describe("the hold", () => {
  test.each([DIALOG, DONE, FAILED])("$kind shows at once, and alerts after 10 s", async (observation) => {
    const world = createWorld();
    await world.observe(observation);
    expect(world.session().rank).toBeLessThan(3);
    expect(await secondsToAlert(world)).toBe(10);
  });

  test("a declared status alerts at once, even at the desk", async () => {
    const world = createWorld();
    await world.observe([
      { kind: "prompt", attended: true },
      { kind: "declared", declaration: { status: "needs_attention" } },
    ]);
    expect(world.alerts).toHaveLength(1);
  });

  test.each([
    ["is over", (world) => world.observe({ kind: "activity" }), "It was over before it was due."],
    ["is acknowledged", (world) => world.ack({ all: true }), "The person acknowledged it first."],
  ])("an alert is dropped if its episode %s by then, and history says why", async (_, end, why) => {
    const world = createWorld();
    await world.observe(DIALOG);
    await world.advance("9s");
    await end(world);
    await world.advance("15m");
    expect([world.alerts, reasons(world, "dropped")]).toEqual([[], [why]]);
  });

  test("a held alert survives a restart", async () => {
    const world = createWorld();
    await world.observe(DIALOG);
    await world.restart(() => world.advance("1m"));
    expect(world.alerts).toMatchObject([{ text: "Bash: make" }]);
  });

  test("a backlog of dialogs that are long over alerts only for the result, which keeps its own time", async () => {
    const world = createWorld();
    const at = world.now() - 600_000;
    await world.observe([DIALOG, { kind: "activity" }, DIALOG, DONE].map((each) => ({ ...each, at })));
    await world.advance("1m");
    expect(world.alerts).toMatchObject([{ type: "completed", session: { since: new Date(at).toISOString() } }]);
  });

  test("a subagent's stream of passing dialogs does not put off its parent's alert", async () => {
    const world = createWorld();
    await world.observe(DIALOG);
    const passing = (second) =>
      world.observe({ ...(second % 4 < 2 ? { ...DIALOG, message: "ls" } : { kind: "activity" }), actor: "a" });
    expect(await secondsToAlert(world, passing)).toBeLessThanOrEqual(12);
    expect(world.alerts[0].text).toBe("Bash: make");
  });
});

describe("the desk", () => {
  test("an alert waits until two minutes after the person's prompt", async () => {
    const world = createWorld();
    await world.observe([{ kind: "prompt", attended: true }, DONE]);
    expect(await secondsToAlert(world)).toBe(120);
    expect(reasons(world, "held")).toContain("The person is at the desk.");
  });

  test.each([
    [DIALOG, 180],
    [FAILED, 180],
    [DONE, null],
    [{ ...DONE, attended: false }, 10],
  ])("while they type on any machine, %j alerts after %s s", async (observation, seconds) => {
    const world = createWorld();
    await world.observe(observation);
    expect(await secondsToAlert(world, typing(world, "Studio"))).toBe(seconds);
    expect(reasons(world, "dropped")).toEqual(seconds ? [] : ["The person was still at the desk."]);
  });

  const other = (observation) => ({ attended: true, ...observation, sessionId: "other" });
  test.each([
    ["an answer to a question", { ...DIALOG, reason: "question" }, "2s", { kind: "activity" }, 120],
    ["a denial", DIALOG, "2s", { kind: "unblocked", refused: true }, 120],
    ["a grant after a while", DIALOG, "1m", { kind: "unblocked" }, 120],
    ["a grant as quick as a reviewer model's", DIALOG, "2s", { kind: "unblocked" }, 10],
    ["a prompt that a finished task sent", { kind: "activity" }, "2s", { kind: "prompt", automatic: true }, 10],
    ["a script's prompt", { kind: "activity" }, "2s", { kind: "prompt", attended: false }, 10],
  ])("after %s in another session, a result waits as it should", async (_, first, pause, then, seconds) => {
    const world = createWorld({ NOTIFY_NEEDS_ATTENTION: "off" });
    await world.observe(other(first));
    await world.advance(pause);
    await world.observe([other(then), DONE]);
    expect(await secondsToAlert(world)).toBe(seconds);
  });

  test("a wrong clock on the work machine neither keeps the person at the desk nor shifts the hold", async () => {
    const world = createWorld();
    const ahead = world.now() + 86_400_000;
    const observation = { ...DONE, seq: 1, at: ahead, agent: "codex", sessionId: "s1" };
    await world.batch({ sentAt: ahead, presentAt: ahead - 60_000, observations: [observation] });
    expect(await secondsToAlert(world)).toBe(60);
  });
});
