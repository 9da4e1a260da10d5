import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const prompt = (task, fields = {}) => ({ kind: "prompt", task, ...fields });

test.each(["hi", "Hello Claude!", "/clear", "continue please", "2", "Hola, buenos días"])(
  "the title is the first prompt that says something, which %j does not",
  async (first) => {
    const world = createWorld();
    await world.observe([prompt(first), prompt("A task has ended", { automatic: true })]);
    await world.observe([prompt("Fix checkout"), prompt("Now the tests")]);
    expect(world.session()).toMatchObject({ title: "Fix checkout", task: "Now the tests" });
  },
);

test("the agent's title outranks the prompt, the person's name outranks both, and a run's task all", async () => {
  const world = createWorld();
  const titleAfter = async (observation) => {
    await world.observe(observation);
    return world.session().title;
  };
  expect(await titleAfter(prompt("修复结账"))).toBe("修复结账");
  expect(await titleAfter(prompt("More", { ownTitle: "Checkout fix" }))).toBe("Checkout fix");
  expect(await titleAfter(prompt("More", { givenTitle: "mine" }))).toBe("mine");
  expect(await titleAfter(prompt("More", { ownTitle: "Other" }))).toBe("mine");
  expect(await titleAfter(prompt("More", { givenTitle: "renamed" }))).toBe("renamed");
  expect(await titleAfter([{ kind: "run_started", task: "T-1" }, prompt("More", { givenTitle: "x" })])).toBe("T-1");
  expect(await titleAfter([{ kind: "run_started" }, prompt("A second run")])).toBe("A second run");
});

test("a script's title follows its task", async () => {
  const world = createWorld();
  expect((await world.report({ status: "working" })).session.title).toBe(null);
  await world.report({ status: "completed", task: "Ticket 1" });
  expect((await world.report({ status: "working", task: "Ticket 2" })).session.title).toBe("Ticket 2");
});

test("an alert says what is wanted, by which work and where, in plain text that leaves a command alone", async () => {
  const world = createWorld({ HOLD: 0 });
  await world.observe(prompt("Fix checkout", { project: "shop", branch: "fix-cart" }));
  await world.observe({ kind: "blocked", reason: "permission", message: "Bash: echo `ls` **/a**" });
  await world.observe([{ kind: "unblocked" }, { kind: "turn_ended", message: "## Done\n\n**All** `42` pass." }]);
  expect(world.alerts).toMatchObject([
    { title: "Needs you: Fix checkout · shop · fix-cart · claude-code on MB16", text: "Bash: echo `ls` **/a**" },
    { title: "Finished: Fix checkout · shop · fix-cart · claude-code on MB16", text: "Done\nAll 42 pass." },
  ]);
  expect(world.session().message).toContain("**All**");
});

test("an agent's title that only repeats a greeting does not keep a better one away", async () => {
  const world = createWorld();
  await world.observe([prompt("hi"), { kind: "task_ended", id: "naming", ownTitle: "hi" }, prompt("Fix checkout")]);
  expect(world.session().title).toBe("Fix checkout");
});
