import { describe, expect, test } from "vitest";
import { atDialog, createDesk, tool } from "./support/desk.ts";

// How tools of this kind fail their users. The cases that need a real process are in hook.test.ts and courier.test.ts.

const AWAY = { DESK_WINDOW: 0 };
const PROMPT = { prompt: "fix the checkout bug" };
const FOLLOW_UP = { notification_type: "permission_prompt", message: "Claude needs your permission" };

async function atWork(desk, name = "claude-code", options = {}) {
  const agent = desk.startAgent(name, options);
  await agent.hook(name === "gemini" ? "BeforeAgent" : "UserPromptSubmit", PROMPT);
  return agent;
}

describe("a permission request", () => {
  test.each([
    ["without its follow-up notification", ["PermissionRequest"]],
    ["of which only the notification comes", ["Notification"]],
    ["with its notification", ["PermissionRequest", "Notification"]],
  ])("%s needs the person, and alerts once", async (_, events) => {
    const desk = createDesk(AWAY);
    const agent = await atWork(desk);
    for (const event of events) {
      await agent.hook(event, event === "Notification" ? FOLLOW_UP : tool("npm test"));
      expect(desk.state()).toBe("needs_attention/permission");
      await desk.advance("12s");
    }
    expect(desk.alerts()).toEqual(["needs_attention"]);
    await agent.hook("PostToolUse", tool("npm test"));
    expect(desk.state()).toBe("working");
  });

  test("that a reviewer model grants 2 s later shows on the board, and the phone stays quiet", async () => {
    const desk = createDesk(AWAY);
    const agent = await atDialog(desk, "codex");
    expect(desk.session()).toMatchObject({ status: "needs_attention", message: "Bash: npm test" });
    await desk.advance("2s");
    agent.startChild("/bin/bash", "-lc", "npm test");
    await desk.advance("1m");
    expect(desk.state()).toBe("working");
    expect(desk.alerts()).toEqual([]);
  });

  test.each([
    [true, "completed"],
    [false, "needs_attention/permission"],
  ])("that a reviewer model refuses is over when its call returns (attended: %s)", async (attended, result) => {
    const desk = createDesk(AWAY);
    const agent = await atDialog(desk, "codex", "npm test", { attended });
    agent.write({ payload: { type: "function_call_output", call_id: "call_1" } });
    await desk.advance("30s");
    expect([desk.state(), desk.alerts()]).toEqual(["working", []]);
    await agent.hook("Stop", { last_assistant_message: "Done." });
    expect(desk.state()).toBe(result);
  });

  test("is not cleared by a parallel tool's end", async () => {
    const desk = createDesk(AWAY);
    const agent = await atDialog(desk, "claude-code");
    for (const event of ["PreToolUse", "PostToolUse"]) await agent.hook(event, tool("ls"));
    expect(desk.state()).toBe("needs_attention/permission");
  });

  test("that names no tool is over only when every tool that could have raised it has ended", async () => {
    const desk = createDesk(AWAY);
    const agent = await atWork(desk, "gemini");
    const tools = ["a", "b"].map((name) => ({ tool_name: `mcp_shop_${name}`, tool_input: {} }));
    for (const each of tools) await agent.hook("BeforeTool", each);
    await agent.hook("Notification", { notification_type: "ToolPermission", details: { title: "Confirm MCP tool" } });
    await agent.hook("AfterTool", tools[0]);
    expect(desk.state()).toBe("needs_attention/permission");
    await agent.hook("AfterTool", tools[1]);
    expect(desk.state()).toBe("working");
  });
});

describe("a command that is approved and then runs for three minutes", () => {
  test("is working once its process starts, and not for another's", async () => {
    const desk = createDesk(AWAY);
    const agent = await atDialog(desk, "claude-code");
    agent.startChild("bash", "-c", "npm test -- --watch");
    desk.startAgent("claude-code").startChild("bash", "-c", "npm test");
    await desk.advance("3s");
    expect(desk.state()).toBe("needs_attention/permission");
    agent.startChild("/bin/zsh", "-c", "source snapshot.sh && eval 'npm test' < /dev/null && pwd -P >| /tmp/cwd");
    await desk.advance("1s");
    expect(desk.state()).toBe("working");
    await desk.advance("3m");
    expect(desk.alerts()).toEqual([]);
  });

  test.each([
    ["cd web && CI=1 npm test > log 2>&1", ["node", "/usr/bin/npm", "test"], "working"],
    ["touch a && sh -c 'until b; do sleep 1; done'", ["sh", "-c", "until b; do sleep 1; done"], "working"],
    ["test -d x || python -c 'print(1 > 0); go()'", ["python", "-c", "print(1 > 0); go()"], "working"],
    [
      'pytest ~/shop/*.py -k "$NAME"',
      ["pytest", "/home/dev/shop/a.py", "/home/dev/shop/b.py", "-k", "cart"],
      "working",
    ],
    ["node $SCRIPT", ["node", "/opt/dist/hook.cjs", "codex"], "needs_attention/permission"],
    ["make && make install", ["make", "install-docs"], "needs_attention/permission"],
  ])("%j, where the shell has given way to %j, is %s", async (command, args, state) => {
    const desk = createDesk(AWAY);
    (await atDialog(desk, "codex", command)).startChild(...args);
    await desk.advance("1s");
    expect(desk.state()).toBe(state);
  });

  test("is not taken for the same command that was already running", async () => {
    const desk = createDesk(AWAY);
    const agent = await atWork(desk);
    agent.startChild("bash", "-c", "npm test");
    await desk.advance("1s");
    await agent.hook("PermissionRequest", tool("npm test"));
    await desk.advance("5s");
    expect(desk.state()).toBe("needs_attention/permission");
  });

  test("is seen to start although its secret is masked", async () => {
    const desk = createDesk(AWAY);
    const command = "API_TOKEN='open sesame' ./deploy --prod";
    const agent = await atDialog(desk, "codex", command);
    expect(JSON.stringify([...desk.watches.values()])).not.toContain("sesame");
    agent.startChild("bash", "-lc", command);
    await desk.advance("1s");
    expect(desk.state()).toBe("working");
  });

  test("is working once Copilot's transcript has the answer", async () => {
    const desk = createDesk(AWAY);
    const agent = await atWork(desk, "copilot");
    await agent.hook("notification", { notification_type: "permission_prompt", message: "Run command: make" });
    agent.write({ type: "permission.requested", data: { requestId: "r1" } });
    await desk.advance("3s");
    expect(desk.state()).toBe("needs_attention/permission");
    agent.write({ type: "permission.completed", data: { requestId: "r1", result: { kind: "approved" } } });
    await desk.advance("1s");
    expect(desk.state()).toBe("working");
  });

  test("says that it may be running where its start cannot be seen", async () => {
    const desk = createDesk(AWAY);
    const agent = await atWork(desk);
    await agent.hook("PermissionRequest", { tool_name: "mcp__ci__deploy", tool_input: {} });
    expect(desk.session().message).toBe("mcp__ci__deploy\nIf you have approved this, it may be running.");
  });
});

test("Esc with no hook and no transcript is never completed: it goes stale, and the next prompt recovers", async () => {
  const desk = createDesk(AWAY);
  const agent = await atWork(desk, "kiro");
  await desk.world.advance("21m");
  expect(desk.session()).toMatchObject({ status: "working", stale: true });
  await agent.hook("userPromptSubmit", { prompt: "try the cart instead" });
  expect(desk.session()).toMatchObject({ status: "working", stale: false, task: "try the cart instead" });
  expect(desk.alerts()).toEqual(["stale"]);
});

test("Esc with no hook is interrupted from the transcript, and a late line does not stop the next turn", async () => {
  const desk = createDesk(AWAY);
  const agent = await atWork(desk, "gemini");
  const cancelled = { type: "info", content: "Request cancelled.", timestamp: new Date(desk.world.now()) };
  agent.write(cancelled);
  await desk.advance("4s");
  expect(desk.session()).toMatchObject({ reason: "interrupted", acknowledged: true });
  await agent.hook("BeforeAgent", PROMPT);
  agent.write(cancelled);
  await desk.advance("1m");
  expect([desk.state(), desk.alerts()]).toEqual(["working", []]);
});

const LIMIT = "You've hit your usage limit. Try again at 5pm.";
test.each([
  ["Claude Code", "claude-code", (agent) => agent.hook("StopFailure", { last_assistant_message: LIMIT })],
  [
    "an older Claude Code",
    "claude-code",
    (agent) => agent.write({ type: "assistant", isApiErrorMessage: true, message: { content: [{ text: LIMIT }] } }),
  ],
  ["Codex", "codex", (agent) => agent.write({ payload: { type: "task_complete", error: { message: LIMIT } } })],
  ["Copilot", "copilot", (agent) => agent.write({ type: "session.error", data: { message: LIMIT } })],
])("a usage limit that ends the turn of %s with no Stop is failed, with the reason", async (_, name, hitLimit) => {
  const desk = createDesk(AWAY);
  await hitLimit(await atWork(desk, name));
  await desk.advance("20s");
  expect(desk.state()).toBe("failed/error");
  expect(desk.world.alerts).toMatchObject([{ type: "failed", text: LIMIT }]);
});

test("a headless Codex that exits right after an error fails with that error", async () => {
  const desk = createDesk();
  const agent = await atWork(desk, "codex", { attended: false });
  agent.write({ payload: { type: "task_complete", error: { message: LIMIT } } });
  await agent.hook("SessionEnd");
  expect(desk.world.alerts).toMatchObject([{ text: LIMIT, session: { reason: "error", ended: true } }]);
});

test("ten pre-warmed agents that do nothing leave the board empty, however they end", async () => {
  const desk = createDesk(AWAY);
  const agents = Array.from({ length: 10 }, (_, index) => desk.startAgent("claude-code", { attended: index < 5 }));
  for (const agent of agents) await agent.hook("SessionStart", { source: "startup" });
  await agents[0].hook("SubagentStop", { agent_id: "warm-up" });
  expect(desk.world.sessions()).toEqual([]);
  for (const agent of agents.slice(3, 8)) await agent.hook("SessionEnd");
  for (const agent of agents) agent.exit();
  await desk.advance("1m");
  expect([desk.world.sessions(), desk.alerts(), desk.world.history()]).toEqual([[], [], []]);
});

test("automatic compaction in the middle of a turn is working throughout", async () => {
  const desk = createDesk(AWAY);
  const agent = await atWork(desk);
  await agent.hook("PreCompact", { trigger: "auto" });
  await agent.hook("SubagentStop", { agent_id: "summary", last_assistant_message: "A summary.", background_tasks: [] });
  await agent.hook("SessionStart", { source: "compact" });
  await agent.hook("PostCompact", { trigger: "auto" });
  await desk.advance("1m");
  expect(desk.world.history().map(({ status }) => status)).toEqual(["working"]);
});

test.each(["claude-code", "codex"])(
  "three subagents of %s finish, one after a failed tool, and then the parent: one completed, with its result",
  async (name) => {
    const desk = createDesk({ ...AWAY, HOLD: 0 });
    const agent = await atWork(desk, name);
    const subagents = ["a", "b", "c"].map((id) => ({ agent_id: id }));
    for (const each of subagents) await agent.hook("SubagentStart", each);
    await agent.hook("PostToolUseFailure", tool("make", subagents[1]));
    for (const each of subagents) await agent.hook("SubagentStop", { ...each, last_assistant_message: "A child's." });
    expect(desk.state()).toBe("working");
    await agent.hook("Stop", { last_assistant_message: "The checkout is fixed." });
    expect(desk.world.alerts).toMatchObject([{ type: "completed", text: "The checkout is fixed." }]);
  },
);

test.each([
  ["cursor", {}, { cursor_version: "2.4.1" }, "beforeSubmitPrompt", "stop"],
  ["copilot", { COPILOT_CLI: "1" }, { timestamp: 1 }, "userPromptSubmitted", "agentStop"],
])(
  "Claude Code's hook, run by %s beside its own, gives one session and one alert",
  async (name, env, own, ...events) => {
    const desk = createDesk({ ...AWAY, HOLD: 0 });
    const [native, borrowed] = [name, "claude-code"].map((each) => desk.startAgent(each, { env, sessionId: "s1" }));
    await native.hook(events[0], { ...own, ...PROMPT });
    await borrowed.hook("UserPromptSubmit", { ...own, ...PROMPT });
    await native.hook(events[1], own);
    await borrowed.hook("Stop", own);
    expect(desk.session().key).toBe(`MB16:${name}:s1`);
    expect(desk.alerts()).toEqual(["completed"]);
  },
);

test("a Claude Code that was started from Copilot's shell is still Claude Code", async () => {
  const desk = createDesk();
  await atWork(desk, "claude-code", { env: { COPILOT_CLI: "1", CLAUDE_CODE_ENTRYPOINT: "sdk-cli" } });
  expect(desk.session().agent).toBe("claude-code");
});

test.each([true, false])("an agent that is killed fails within 15 s (attended: %s)", async (attended) => {
  const desk = createDesk();
  (await atDialog(desk, "claude-code", "make", { attended })).exit();
  await desk.advance("15s");
  expect(desk.world.alerts).toMatchObject([{ session: { status: "failed", reason: "no_verdict", ended: true } }]);
});

test("quitting Kiro, which has no hook for it, takes its finished session off the board", async () => {
  const desk = createDesk();
  const agent = await atWork(desk, "kiro");
  await agent.hook("stop", { assistant_response: "Done." });
  agent.exit();
  await desk.advance("5m");
  expect([desk.session(), desk.alerts()]).toEqual([null, []]);
});

test("a long message in any script is cut between whole characters, and keeps its closing question", async () => {
  const desk = createDesk({ ...AWAY, HOLD: 0 });
  const agent = await atWork(desk);
  await agent.hook("Stop", {
    last_assistant_message: `${"修复 🚀👨‍👩‍👧\n".repeat(400)}我无法继续，请问应该用哪个数据库？`,
  });
  const [{ text, session }] = desk.world.alerts;
  expect(session.reason).toBe("question");
  expect(text).toMatch(/^(?:修复 🚀👨‍👩‍👧\n)+(?:修复?)?\n?…\n我无法继续，请问应该用哪个数据库？$/u);
  expect([...text].length).toBeLessThanOrEqual(1000);
});

test("with no text sent, nothing of the work leaves the machine, and a question still needs the person", async () => {
  const desk = createDesk(AWAY, { sendText: false });
  const agent = await atDialog(desk, "claude-code", "deploy checkout");
  await agent.hook("SubagentStart", { agent_id: "a", agent_type: "checkout" });
  const wait = { next: "Test the checkout" };
  await agent.callTool({
    arguments: { status: "waiting", sessionId: "s1", message: "checkout", task: "checkout", wait },
  });
  await agent.hook("Stop", { last_assistant_message: "Shall I deploy the checkout?" });
  expect(JSON.stringify(desk.sent)).not.toMatch(/checkout|shop|deploy/i);
  expect(desk.state()).toBe("needs_attention/question");
});
