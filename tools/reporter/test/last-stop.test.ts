import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { batchSchema, parseInput } from "@agentbeacon/contract";
import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { carry, leave } from "./support/courier.ts";
import { createDesk } from "./support/desk.ts";
import { startStandIn, workstation } from "./support/workstation.ts";

const ACCEPTED = [{ type: "system", subtype: "stop_hook_summary" }];
const REFUSED = [{ attachment: { type: "hook_blocking_error", hookEvent: "Stop" } }, ...ACCEPTED];

describe("a session that ends before the courier has looked at its last Stop", () => {
  const STOP_AT = Date.now() - 5000;
  const END = { kind: "ended", at: STOP_AT + 4000 };
  const RUN_END = { kind: "run_ended", exitCode: 0, at: STOP_AT + 4000 };
  const WITHHELD = { kind: "prompt", automatic: true, withdraws: true, follows: STOP_AT, leads: { undecided: true } };
  const afterTheEnd = REFUSED.map((line) => ({ ...line, timestamp: new Date(END.at + 1) }));

  test.each([
    ["has no verdict if a hook refused the stop", REFUSED, [END], "failed"],
    ["has none under `run` either", REFUSED, [END, RUN_END], "failed"],
    ["has none if only the run's end follows", REFUSED, [RUN_END], "failed"],
    ["has none if a slow hook refused the stop", REFUSED, [WITHHELD, END], "failed"],
    ["is completed if a slow hook accepted the stop", ACCEPTED, [WITHHELD, END], "completed"],
    ["is not judged by what a resumed session wrote later", afterTheEnd, [END], "completed"],
  ])("%s", async (_, lines, after, status) => {
    const world = createWorld({ DESK_WINDOW: "0" });
    const machine = workstation(
      await startStandIn(async ({ batch }) => [200, await world.batch(parseInput(batchSchema, batch))]),
    );
    const transcript = { agent: "claude-code", path: join(machine.home, "transcript.jsonl"), offset: 0 };
    const timestamp = new Date(STOP_AT + 3500);
    writeFileSync(transcript.path, lines.map((line) => `${JSON.stringify({ timestamp, ...line })}\n`).join(""));
    const supervisor = { pid: process.pid, view: "elsewhere" };
    leave(machine.home, [
      ...(after.includes(RUN_END) ? [{ kind: "run_started", at: STOP_AT - 2, leads: { supervisor } }] : []),
      { kind: "prompt", attended: false, at: STOP_AT - 1, leads: { transcript } },
      { kind: "turn_ended", message: "Fixed.", at: STOP_AT },
      ...after,
    ]);
    await carry(machine).finished;
    await world.advance("30s");
    expect(world.alerts.map(({ type }) => type)).toEqual([status]);
  });
});

test("an unattended run's Stop is not withheld for a slow hook, since its exit may follow at once", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("claude-code", { attended: false });
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  for (const watch of desk.watches.values()) watch.supervisor = watch.process;
  await agent.hook("Stop", { last_assistant_message: "Fixed." });
  agent.startChild("sh", "-c", "npm run lint");
  await desk.advance("6s");
  expect(desk.sent.at(-1).kind).toBe("turn_ended");
});

test.each([
  ["before the courier's next look", false],
  ["just before that look, and is written after it", true],
])("a goal's turn that fails %s is a failure", async (_, isLazy) => {
  const desk = createDesk({ DESK_WINDOW: 0, REMIND_AFTER: 0 });
  const agent = desk.startAgent("codex");
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  await agent.hook("Stop", { last_assistant_message: "Step done." });
  agent.write({ payload: { type: "task_complete" } }, { payload: { type: "task_started" } });
  const timestamp = new Date(desk.world.now());
  if (isLazy) await desk.advance("1s");
  agent.write({ timestamp, payload: { type: "task_complete", error: { message: "You've hit your usage limit." } } });
  await desk.advance("1m");
  expect([desk.state(), desk.alerts()]).toEqual(["failed/error", ["failed"]]);
});
