import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { follow } from "../src/courier/watches.ts";

const PROMPT = { kind: "prompt", task: "Fix checkout" };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const dialog = (call, actor) => ({ kind: "blocked", reason: "permission", call, actor });
const answered = (call, actor) => [dialog(call, actor), { kind: "activity", finished: true, call, actor }];

/** A gateway that has only the first `kept` observations is sent the recap of the rest. */
async function afterLoss(observations, kept) {
  const [world, watches] = [createWorld(), new Map()];
  const about = { at: world.now(), agent: "claude-code", sessionId: "s1", attended: true };
  const whole = observations.map((each) => ({ ...about, ...each }));
  for (const [seq, observation] of whole.entries())
    follow(watches, { seq, observation, leads: { process: { pid: 1 } } });
  const [{ recap }] = watches.values();
  const resent = recap.filter(({ seq }) => seq >= kept).map(({ observation }) => ({ ...observation, resent: true }));
  await world.observe([...whole.slice(0, kept), ...resent]);
  return { ...world.session(), recap };
}

test("an emptied gateway gets back a question that many automatic turns have followed", async () => {
  const question = { kind: "turn_ended", message: "May I drop the old table?", closing: "blocked" };
  const ticks = times(30, (index) => [
    { kind: "prompt", automatic: true, scheduled: true },
    { kind: "turn_ended", message: `Tick ${index} done.`, closing: "done" },
  ]);
  const session = await afterLoss([PROMPT, question, ...ticks], 0);
  expect(session).toMatchObject({ status: "needs_attention", message: question.message });
});

test.each([
  ["a subagent's dialog, then many of the main agent's", "x", undefined],
  ["a subagent's dialog, then many more of its own", "x", "x"],
  ["the main agent's dialog, then many more", undefined, undefined],
])("a restored gateway does not bring back what was answered: %s", async (_, first, later) => {
  const more = times(30, (index) => answered(`c${index}`, later));
  expect((await afterLoss([PROMPT, ...answered("old", first), ...more], 2)).status).toBe("working");
});

test("the recap stays short, however many subagents have had dialogs", async () => {
  const { recap } = await afterLoss([PROMPT, ...times(100, (index) => answered("c", `a${index}`))], 0);
  expect(recap.length).toBeLessThanOrEqual(61);
});
