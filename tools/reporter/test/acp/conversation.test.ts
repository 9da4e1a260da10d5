import { expect, test } from "vitest";
import { createWorld } from "../../../../test/support/world.ts";
import { Conversation } from "../../src/acp/conversation.ts";

const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

/** A conversation whose session `s1` has just been prompted. Both sides number their requests from 1, as real ones do. */
async function prompted(client = "zed") {
  const world = createWorld({ HOLD: 0, DESK_WINDOW: 0 });
  const seen = [];
  const conversation = new Conversation({
    agent: "kiro",
    now: world.now,
    projectOf: (cwd) => ({ project: cwd.slice(1) }),
    observe: (observation) => seen.push(observation),
  });
  const after = async (action) => {
    action();
    await world.observe(seen.splice(0));
    return world
      .sessions()
      .map(({ status, reason }) => [status, reason].filter(Boolean).join("/"))
      .join();
  };
  const talk = {
    world,
    client: (message) => after(() => conversation.fromClient(message)),
    agent: (message) => after(() => conversation.fromAgent(message)),
    end: (died) => after(() => conversation.end(died)),
    prompt: (id, sessionId = "s1") =>
      talk.client({ id, method: "session/prompt", params: { sessionId, prompt: [{ type: "text", text: "Fix it" }] } }),
    update: (sessionUpdate, fields) =>
      talk.agent({ method: "session/update", params: { sessionId: "s1", update: { sessionUpdate, ...fields } } }),
    say: (text) => talk.update("agent_message_chunk", { content: { type: "text", text } }),
    ask: (id, params = {}) =>
      talk.agent({
        id,
        method: "session/request_permission",
        params: { sessionId: "s1", toolCall: { toolCallId: "t1", title: "npm test" }, options: OPTIONS, ...params },
      }),
    choose: (id, optionId) => talk.client({ id, result: { outcome: { outcome: "selected", optionId } } }),
    stop: (stopReason, id = 3) => talk.agent({ id, result: { stopReason } }),
  };
  await talk.client({ id: 1, method: "initialize", params: { clientInfo: { name: client } } });
  await talk.client({ id: 2, method: "session/new", params: { cwd: "/shop" } });
  expect(await talk.agent({ id: 2, result: { sessionId: "s1" } })).toBe("");
  expect(await talk.prompt(3)).toBe("working");
  return talk;
}

test("a turn ends with its last message, on a row with the project and the task", async () => {
  const { world, say, update, stop } = await prompted();
  await say("Let me look.");
  await update("tool_call", { toolCallId: "t1", title: "Read" });
  await say("All tests ");
  await say("pass.");
  await stop("end_turn");
  expect(world.session()).toMatchObject({ key: "MB16:kiro:s1", project: "shop", task: "Fix it" });
  expect(world.alerts).toMatchObject([{ type: "completed", text: "All tests pass." }]);
});

test("a permission request says what is asked, and only its own answer clears it", async () => {
  const { world, update, ask, choose, say } = await prompted();
  await update("tool_call", { toolCallId: "t1", title: "Shell", rawInput: { command: "rm -r build" } });
  expect(await ask(3, { toolCall: { toolCallId: "t1" } })).toBe("needs_attention/permission");
  expect(world.session().message).toBe("Shell: rm -r build");
  await ask("3");
  await world.advance("2m");
  await say("Meanwhile");
  await update("tool_call", { toolCallId: "t2" });
  expect(await choose("3", "yes")).toBe("needs_attention/permission");
  expect(await choose(3, "yes")).toBe("working");
});

test.each([
  ["zed", "end_turn", "needs_attention/interrupted"],
  ["zed", "cancelled", "needs_attention/interrupted"],
  ["hive", "end_turn", "needs_attention/permission"],
])("under %s, a turn that stops at a refusal with %s is %s", async (client, stopReason, state) => {
  const { ask, choose, update, stop } = await prompted(client);
  await ask(1);
  await choose(1, "no");
  await update("tool_call_update", { toolCallId: "t1", status: "failed" });
  expect(await stop(stopReason)).toBe(state);
});

test("a turn that goes on after the person's refusal completes", async () => {
  const { ask, choose, say, stop } = await prompted();
  await ask(1);
  await choose(1, "no");
  await say("Did it another way.");
  expect(await stop("end_turn")).toBe("completed");
});

test("a question shows until it is answered or withdrawn", async () => {
  const { world, agent, client } = await prompted();
  const asks = (id) => agent({ id, method: "elicitation/create", params: { sessionId: "s1", message: "Which one?" } });
  expect([await asks(1), world.session().message]).toEqual(["needs_attention/question", "Which one?"]);
  expect(await client({ id: 1, result: { action: "accept" } })).toBe("working");
  await asks(2);
  expect(await agent({ method: "$/cancel_request", params: { requestId: 2 } })).toBe("working");
});

test.each(["max_tokens", "max_turn_requests", "refusal", "cancelled", "_new_reason"])(
  "a turn that stops with %s has failed",
  async (stopReason) => {
    expect(await (await prompted()).stop(stopReason)).toBe("failed/error");
  },
);

test("an error fails the turn, with its details", async () => {
  const { world, agent } = await prompted();
  await agent({ id: 3, error: { code: -32603, message: "Internal error", data: { message: "Usage limit" } } });
  expect(world.alerts).toMatchObject([{ type: "failed", text: "Internal error: Usage limit" }]);
});

test.each(["cancelled", "end_turn"])("a cancelled turn that answers %s is no success and no alert", async (reason) => {
  const { world, client, stop } = await prompted();
  await client({ method: "session/cancel", params: { sessionId: "s1" } });
  expect([await stop(reason), world.alerts]).toEqual(["needs_attention/interrupted", []]);
});

test.each([
  ["zed", true, "failed/no_verdict"],
  ["zed", false, "failed/no_verdict"],
  ["hive", false, "failed/no_verdict"],
])("under %s, an end in mid-turn (died: %s) leaves %j", async (client, died, state) => {
  expect(await (await prompted(client)).end(died)).toBe(state);
});

test.each([
  ["cursor/ask_question", { questions: [{ prompt: "Which cart?", options: [{ label: "A" }] }] }, "Which cart? (A)"],
  ["cursor/create_plan", { plan: "Split the form." }, "Approve the plan?\nSplit the form."],
])("Cursor's %s needs the person until it is answered", async (method, params, message) => {
  const { world, agent, client } = await prompted();
  await agent({ id: 9, method, params });
  expect(world.session()).toMatchObject({ reason: "question", message });
  expect(await client({ id: 9, result: {} })).toBe("working");
});

test("a closed session leaves, and the others stay", async () => {
  const { world, prompt, client, stop } = await prompted();
  await stop("end_turn");
  await prompt(4, "s2");
  await client({ id: 5, method: "session/close", params: { sessionId: "s1" } });
  expect(world.session().sessionId).toBe("s2");
});

test("a subagent's dialog shows on its parent's row, and one after the turn does not undo the result", async () => {
  const { world, ask, choose, stop } = await prompted();
  expect(await ask(1, { sessionId: "child" })).toBe("needs_attention/permission");
  await choose(1, "yes");
  await stop("end_turn");
  expect(await ask(2)).toBe("needs_attention/permission");
  expect(await choose(2, "yes")).toBe("completed");
  expect(world.alerts.filter(({ type }) => type === "completed")).toHaveLength(1);
});

test("a long answer keeps the session from going stale, and replayed history does not revive it", async () => {
  const { world, say, stop, update } = await prompted();
  for (let count = 0; count < 3; count++) {
    await world.advance("10m");
    await say("More. ");
  }
  await stop("end_turn");
  expect(await update("tool_call", { toolCallId: "old" })).toBe("completed");
  expect(world.alerts.map(({ type }) => type)).toEqual(["completed"]);
});

test("what the agent declares outlasts the status tool's own call and its closing words", async () => {
  const { world, update, say, stop } = await prompted();
  await world.observe({ kind: "declared", agent: "kiro", declaration: { status: "waiting" } });
  await update("tool_call", { toolCallId: "t1", title: "Running: @agentbeacon/agentbeacon_set_status" });
  await world.advance("2m");
  expect([await say("I will wait."), await stop("end_turn")]).toEqual(["waiting", "waiting"]);
});

test("in version 2, the turn ends when the agent goes idle, not with the prompt's receipt", async () => {
  const { world, agent, ask, choose, update } = await prompted();
  expect(await agent({ id: 3, result: { messageId: "m1" } })).toBe("working");
  await ask(1, { toolCall: undefined, title: "Run", subject: { type: "command", command: "make" } });
  expect(world.session().message).toBe("Run: make");
  await choose(1, "yes");
  expect(await update("state_update", { state: "idle", stopReason: "end_turn" })).toBe("completed");
  expect(await update("state_update", { state: "running" })).toBe("working");
  expect(await update("state_update", { state: "idle", stopReason: "error", error: { message: "No" } })).toBe(
    "failed/error",
  );
});
