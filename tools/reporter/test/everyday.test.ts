import { describe, expect, test } from "vitest";
import { atDialog, createDesk, tool } from "./support/desk.ts";

// What agents do beyond a plain turn: dialogs of other kinds, turns that go on by themselves, limits and helpers.

const AWAY = { DESK_WINDOW: 0, REMIND_AFTER: 0 };
const ASKS = "I cannot migrate until you decide. May I drop the old table?";
const stop = (last_assistant_message, more = {}) => ({ last_assistant_message, background_tasks: [], ...more });
const shell = (id, command) => ({ id, type: "shell", status: "running", description: command, command });
const rang = (desk) => desk.world.alerts.map(({ type, text }) => `${type}: ${text}`);

async function atWork(name = "claude-code", { settings = AWAY, desk: given = {}, ...options } = {}) {
  const desk = createDesk(settings, given);
  const agent = desk.startAgent(name, options);
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  return { desk, agent };
}

describe("a dialog", () => {
  test("of an MCP server says what it asks, alerts once, and ends with its answer", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("Elicitation", { mcp_server_name: "docs", message: "Sign in to the wiki", mode: "url" });
    await desk.advance("6s");
    await agent.hook("Notification", { notification_type: "elicitation_url_dialog", message: "Needs your input" });
    await desk.advance("20s");
    await agent.hook("ElicitationResult", { mcp_server_name: "docs", content: { password: "private" } });
    expect([desk.state(), rang(desk)]).toEqual(["working", ["needs_attention: docs: Sign in to the wiki"]]);
  });

  test("about Codex's plan stays when it is acknowledged, also with QUESTIONS off, and only for its own turn", async () => {
    const { desk, agent } = await atWork("codex", { settings: { ...AWAY, QUESTIONS: "off" } });
    agent.write({ payload: { type: "item_completed", item: { type: "Plan", text: "Split the form." } } });
    await agent.hook("Stop", { last_assistant_message: null });
    await desk.world.ack({ all: true });
    await desk.world.advance("1h");
    expect(desk.session()).toMatchObject({ reason: "question", message: "Approve the plan?\nSplit the form." });
    agent.write({ payload: { type: "task_started" } });
    await agent.hook("UserPromptSubmit", { prompt: "Implement the plan." });
    await agent.hook("Stop", { last_assistant_message: "Done." });
    expect(desk.state()).toBe("completed");
  });

  test.each([
    ["codex", "request_permissions", { reason: "To fetch" }, "needs_attention/permission"],
    ["copilot", "exit_plan_mode", { summary: "Two steps" }, "needs_attention/question"],
  ])(
    "that is a tool of %s, %s, is open from the tool's start to its end",
    async (name, tool_name, tool_input, state) => {
      const { desk, agent } = await atWork(name);
      await agent.hook("PreToolUse", { tool_name, tool_input });
      expect([desk.state(), desk.session().message]).toEqual([
        state,
        expect.stringContaining(Object.values(tool_input)[0]),
      ]);
      await agent.hook("PostToolUse", { tool_name, tool_input });
      expect(desk.state()).toBe("working");
    },
  );

  test.each([
    ["is still open", [], "needs_attention/question"],
    ["was refused by Codex", [{ payload: { type: "function_call_output", call_id: "c1" } }], "completed"],
  ])("with a question that %s at Codex's Stop gives the right result", async (_, lines, state) => {
    const { desk, agent } = await atWork("codex");
    const tool_input = { questions: [{ question: "A or B?" }] };
    await agent.hook("PreToolUse", { tool_name: "request_user_input", tool_input, tool_use_id: "c1" });
    agent.write(...lines);
    await agent.hook("Stop", { last_assistant_message: "That is all for now." });
    expect(desk.state()).toBe(state);
  });

  test.each([
    ["in the background outlasts its parent's Esc", true, "needs_attention/permission"],
    ["in the foreground goes with its parent's Esc", false, "needs_attention/interrupted"],
  ])("of a subagent %s", async (_, run_in_background, state) => {
    const { desk, agent } = await atWork();
    await agent.hook("PreToolUse", { tool_name: "Agent", tool_input: { run_in_background } });
    await agent.hook("SubagentStart", { agent_id: "a" });
    await agent.hook("PermissionRequest", tool("make", { agent_id: "a" }));
    await agent.hook("Interrupt", { source: "user" });
    expect(desk.state()).toBe(state);
  });

  test("carries the agent's explanation, apart from the command", async () => {
    const { desk, agent } = await atWork("codex");
    await agent.hook("PermissionRequest", {
      tool_name: "Bash",
      tool_input: { command: "make", description: "To build" },
    });
    expect(desk.session().message).toBe("Bash: make\nIt says: To build");
  });
});

describe("a closing message", () => {
  test.each([
    ["Which do you prefer?\n1. Postgres\n2. SQLite", "needs_attention/question", "?"],
    ["The cart is fixed. Want me to commit this?", "completed", "."],
  ])("%j means %s with no text sent too, and to a gateway of the first release", async (message, state, ending) => {
    const { desk, agent } = await atWork("claude-code", { desk: { sendText: false } });
    await agent.hook("Stop", stop(message));
    expect([desk.state(), desk.sent.at(-1).ending, desk.sent.at(-1).message]).toEqual([state, ending, undefined]);
  });

  test.each([
    ["a task's end", (agent) => agent.hook("UserPromptSubmit", { prompt: "<task-notification><task-id>b1</task-id>" })],
    ["a teammate's message, which fires no hook", async () => {}],
    ["a tool", (agent) => agent.hook("PreToolUse", tool("ls"))],
    ["a report", (agent) => agent.callTool({ arguments: { status: "completed", sessionId: "s1" } })],
  ])("that asks stands through a turn that begins with %s, until the person answers", async (_, wake) => {
    const { desk, agent } = await atWork();
    await agent.hook("Stop", stop(ASKS, { background_tasks: [shell("b1", "npm test")] }));
    await wake(agent);
    await agent.hook("Stop", stop("The tests passed."));
    await desk.advance("30s");
    expect(rang(desk)).toEqual([`needs_attention: ${ASKS}`]);
    await agent.hook("UserPromptSubmit", { prompt: "yes" });
    expect(desk.state()).toBe("working");
  });
});

describe("a Stop", () => {
  const REFUSAL = [
    { type: "attachment", attachment: { type: "hook_blocking_error", hookEvent: "Stop" } },
    { type: "system", subtype: "stop_hook_summary" },
  ];

  test.each([
    ["another hook refuses", "claude-code", REFUSAL],
    ["another hook refuses", "codex", [{ payload: { type: "item_completed", item: { type: "HookPrompt" } } }]],
    [
      "a goal's next turn follows",
      "codex",
      [{ payload: { type: "task_complete" } }, { payload: { type: "task_started" } }],
    ],
  ])("that %s is no result of %s", async (_, name, lines) => {
    const { desk, agent } = await atWork(name);
    await agent.hook("Stop", stop("Round one is done."));
    agent.write(...lines);
    await desk.advance("1m");
    expect(desk.session()).toMatchObject({ status: "working", task: "fix the checkout bug" });
    await agent.hook("Stop", stop("All done."));
    await desk.advance("1m");
    expect(rang(desk)).toEqual(["completed: All done."]);
  });

  test.each([
    ["refuses", REFUSAL, []],
    ["accepts", REFUSAL.slice(1), ["completed: Done."]],
    ["exits without a word", [], ["completed: Done."]],
  ])("waits for a slow hook that then %s", async (_, lines, alerts) => {
    const { desk, agent } = await atWork();
    await agent.hook("Stop", stop("Done."));
    const slow = agent.startChild("sh", "-c", "npm test");
    await desk.advance("90s");
    expect([desk.state(), rang(desk)]).toEqual(["working", []]);
    agent.endChild(slow);
    agent.write(...lines);
    await desk.advance("30s");
    expect(rang(desk)).toEqual(alerts);
  });

  test("is not withdrawn by the refusal of the one before it, however late that is read", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("Stop", stop("Round one is done."));
    agent.write(...REFUSAL);
    await desk.world.advance(100);
    await agent.hook("Stop", stop("All done."));
    await desk.advance("30s");
    expect(rang(desk)).toEqual(["completed: All done."]);
  });

  test("of Copilot's autopilot rings only at the end, with the summary", async () => {
    const { desk, agent } = await atWork("copilot");
    await agent.hook("agentStop");
    await agent.hook("userPromptSubmitted", { prompt: "You have not yet marked the task as complete using…" });
    await desk.advance("30s");
    await agent.hook("postToolUse", { toolName: "task_complete", toolArgs: { summary: "Shipped." } });
    await agent.hook("agentStop");
    await desk.advance("30s");
    expect([rang(desk), desk.session().task]).toEqual([["completed: Shipped."], "fix the checkout bug"]);
  });

  test.each([
    ["Codex's /review", "codex", { payload: { type: "task_complete", last_agent_message: "Fine." } }, "completed"],
    [
      "a turn that a hook halts",
      "claude-code",
      { attachment: { type: "hook_stopped_continuation" } },
      "needs_attention/question",
    ],
  ])("that never comes, as in %s, is read from the transcript", async (_, name, line, state) => {
    const { desk, agent } = await atWork(name);
    agent.write(line);
    await desk.advance("4s");
    expect(desk.state()).toBe(state);
  });
});

describe("a loop", () => {
  const wakeUp = (desk, id, prompt) => ({ session_crons: [{ id, prompt, next_fire_at: desk.world.now() + 60_000 }] });

  test.each([
    ["poll the pipeline", "poll the pipeline"],
    ["<<autonomous-loop>>", "# Autonomous loop check\n\nLook around."],
  ])("of %j waits between ticks, rings for the last, and is no sign of the person", async (listed, prompt) => {
    const { desk, agent } = await atWork("claude-code", { settings: {} });
    for (const id of ["a", "b", "c"]) {
      await agent.hook("Stop", stop("Still running.", wakeUp(desk, id, listed)));
      await desk.advance("1m");
      expect(desk.state()).toBe("waiting");
      await agent.hook("UserPromptSubmit", { prompt });
    }
    await agent.hook("Stop", stop("It is green."));
    await desk.advance("11s");
    expect([rang(desk), desk.session().task]).toEqual([["completed: It is green."], "fix the checkout bug"]);
  });

  test("needs the person when its tick does not come, and hides no result of the person's own turn", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("Stop", stop("Scheduled.", wakeUp(desk, "a", "poll")));
    await desk.advance("190s");
    expect(desk.state()).toBe("needs_attention/deadline");
    await agent.hook("UserPromptSubmit", { prompt: "fix the cart" });
    await agent.hook("Stop", stop("Fixed.", wakeUp(desk, "a", "poll")));
    expect(desk.state()).toBe("completed");
  });

  test("that asks the same question at each tick rings once", async () => {
    const { desk, agent } = await atWork();
    for (const id of ["a", "b", "c"]) {
      await agent.hook("Stop", stop(ASKS, wakeUp(desk, id, "poll")));
      await desk.advance("1m");
      await agent.hook("UserPromptSubmit", { prompt: "poll" });
    }
    expect(rang(desk)).toEqual([`needs_attention: ${ASKS}`]);
  });
});

describe("background work", () => {
  test("of a teammate is waited for, with its dialog, only until it is idle", async () => {
    const { desk, agent } = await atWork();
    const listed = { background_tasks: [{ id: "t1", type: "teammate", status: "running" }] };
    await agent.hook("PermissionRequest", tool("make", { agent_id: "areviewer" }));
    await agent.hook("Stop", stop("The reviewer is at work.", listed));
    expect(desk.state()).toBe("needs_attention/permission");
    await agent.hook("PostToolUse", tool("make", { agent_id: "areviewer" }));
    expect(desk.state()).toBe("waiting");
    await agent.hook("TeammateIdle", { agent_id: "areviewer" });
    await agent.hook("Stop", stop("The review is in.", listed));
    expect(desk.state()).toBe("completed");
  });

  test.each([
    ["make run", true, ["completed: Started.\nStill running: make run"]],
    ["make run", false, []],
    ["npm run e2e", true, []],
  ])("of %j (listening: %s) gives %j within a minute", async (command, listens, alerts) => {
    const { desk, agent } = await atWork();
    Object.assign(agent.startChild("bash", "-c", command), { listens });
    await agent.hook("Stop", stop("Started.", { background_tasks: [shell("b1", command)] }));
    await desk.advance("1m");
    expect(rang(desk)).toEqual(alerts);
  });

  test("holds up only the turn that began it", async () => {
    const { desk, agent } = await atWork();
    const running = { background_tasks: [shell("b1", "make run")] };
    await agent.hook("Stop", stop("Started.", running));
    await agent.hook("UserPromptSubmit", { prompt: "fix the rounding" });
    await agent.hook("Stop", stop("Fixed.", running));
    expect(desk.state()).toBe("completed");
  });

  test.each([true, false])("that is overdue never replaces a question (attended: %s)", async (attended) => {
    const { desk, agent } = await atWork("claude-code", { attended });
    await agent.hook(
      "Stop",
      stop(ASKS, { background_tasks: [shell("b1", "make run"), { id: "a", type: "subagent" }] }),
    );
    await desk.world.advance("1h");
    expect(rang(desk)).toEqual([`needs_attention: ${ASKS}`]);
  });
});

describe("a usage limit", () => {
  test.each([
    ["You've hit your 5-hour limit · resets 9:18am (UTC)", "2030-01-16T09:18:00.000Z"],
    ["You've hit your limit · resets 3pm (Europe/Berlin)", "2030-01-15T14:00:00.000Z"],
    ["You've hit your weekly limit · resets Jan 18 at 9am (Asia/Tokyo)", "2030-01-18T00:00:00.000Z"],
    ["You've hit your usage limit. Try again in 2 hours 5 minutes.", "2030-01-15T14:05:00.000Z"],
    ["Your credit balance is too low", undefined],
  ])("in %j resets at %s, also with no text sent", async (last_assistant_message, resetsAt) => {
    const { desk, agent } = await atWork("claude-code", { desk: { sendText: false } });
    await agent.hook("StopFailure", { last_assistant_message });
    expect([desk.state(), desk.session().limit]).toEqual(["failed/error", { resetsAt }]);
  });

  test("is not an error about the context's limit", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("StopFailure", { last_assistant_message: "Context limit reached" });
    expect(desk.session()).not.toHaveProperty("limit");
  });

  test("of Codex resets when its used-up window does", async () => {
    const { desk, agent } = await atWork("codex");
    const rate_limits = {
      primary: { used_percent: 100, resets_at: 1_900_000_000 },
      secondary: { used_percent: 40, resets_at: 2e9 },
    };
    const error = { message: "Later.", codex_error_info: "usage_limit_exceeded" };
    agent.write({ payload: { type: "token_count", rate_limits } }, { payload: { type: "task_complete", error } });
    await desk.advance("4s");
    expect(desk.session().limit).toEqual({ resetsAt: new Date(1.9e12).toISOString() });
  });

  test("that OpenCode sleeps on alerts, a short retry does not, and the turn's result follows", async () => {
    const desk = createDesk(AWAY);
    const agent = desk.startAgent("opencode");
    const status = (more) =>
      agent.hook(undefined, { type: "session.status", properties: { sessionID: "s", status: more } });
    await agent.hook(undefined, { type: "hook:chat.message", input: { sessionID: "s" }, output: {} });
    for (const sleep of [30_000, 18_000_000]) {
      await status({ type: "retry", message: "The usage limit has been reached", next: desk.world.now() + sleep });
      await desk.advance("30s");
    }
    expect(desk.session().limit.resetsAt).toBe("2030-01-15T17:00:30.000Z");
    await status({ type: "busy" });
    await agent.hook(undefined, { type: "session.idle", properties: { sessionID: "s" } });
    await desk.advance("30s");
    expect([desk.alerts(), desk.session().limit]).toEqual([["failed", "completed"], undefined]);
  });
});

describe("a helper", () => {
  const NESTED = tool("claude -p summarise");
  async function nested() {
    const { desk, agent } = await atWork("codex");
    await agent.hook("PreToolUse", NESTED);
    const helper = desk.startAgent("claude-code", { attended: false, beneath: agent });
    await helper.hook("UserPromptSubmit", { prompt: "summarise" });
    return { desk, agent, helper };
  }

  test("within a tool call stays off the board, though its last hook comes after the call", async () => {
    const { desk, agent, helper } = await nested();
    expect(
      (await helper.callTool({ arguments: { status: "completed", sessionId: helper.sessionId } })).isError,
    ).toBeUndefined();
    await helper.hook("Stop", stop("It holds the cart."));
    await agent.hook("PostToolUse", NESTED);
    await helper.hook("SessionEnd");
    await desk.advance("1m");
    expect([desk.session().agent, rang(desk)]).toEqual(["codex", []]);
  });

  test("that outlives the call is an ordinary session", async () => {
    const { desk, agent, helper } = await nested();
    await agent.hook("PostToolUse", NESTED);
    await helper.hook("Stop", stop("It holds the cart."));
    await desk.advance("1m");
    expect(rang(desk)).toEqual(["completed: It holds the cart."]);
  });

  test("that is Copilot's subagent belongs to its parent's session", async () => {
    const { desk, agent } = await atWork("copilot");
    const child = { sessionId: "kid", agentId: "kid", parentAgentId: agent.sessionId };
    for (const event of ["userPromptSubmitted", "preToolUse", "agentStop"]) await agent.hook(event, child);
    await desk.advance("1m");
    expect([desk.state(), rang(desk)]).toEqual(["working", []]);
  });

  test.each([
    ["Codex's memory thread", "codex", { cwd: "/home/dev/.codex/memories_v2", transcript_path: null }, {}],
    ["a memory plugin's observer", "claude-code", { cwd: "/home/dev/.claude-mem/observer-sessions" }, {}],
    ["a session in an ignored folder", "gemini", { cwd: "/srv/bots/one" }, {}],
    ["a command with AGENTBEACON_IGNORE", "claude-code", {}, { AGENTBEACON_IGNORE: "1" }],
  ])("such as %s sends nothing", async (_, name, fields, env) => {
    const desk = createDesk(AWAY, { ignoredFolders: ["/srv/bots/"] });
    await desk.startAgent(name, { env }).hook(name === "gemini" ? "BeforeAgent" : "UserPromptSubmit", fields);
    expect(desk.sent).toEqual([]);
  });

  test("is not a session that only moves into an ignored folder, or lies beside one", async () => {
    const desk = createDesk(AWAY, { ignoredFolders: ["/srv/bots", "/home/dev/sh"] });
    const agent = await atDialog(desk, "codex");
    await agent.hook("Stop", { cwd: "/srv/bots", last_assistant_message: "Done." });
    expect(desk.state()).toBe("completed");
  });
});

test("Cursor under -p, which fires no prompt and no stop, completes with its session's end", async () => {
  const desk = createDesk(AWAY);
  const agent = desk.startAgent("cursor");
  await agent.hook("afterFileEdit");
  await agent.hook("afterAgentResponse", { text: "Fixed." });
  await agent.hook("sessionEnd", { reason: "completed" });
  expect(rang(desk)).toEqual(["completed: Fixed."]);
});

describe("a question is not lost", () => {
  const asked = { tool_name: "AskUserQuestion", tool_input: { questions: [{ question: "Which database?" }] } };

  test("to an automatic turn that comes and goes while its dialog is open", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("PermissionRequest", asked);
    await agent.hook("UserPromptSubmit", { prompt: "<task-notification><task-id>b1</task-id></task-notification>" });
    await agent.hook("Stop", stop("The tests passed."));
    await desk.advance("30s");
    expect(rang(desk)).toEqual(["needs_attention: Which database?"]);
    await agent.hook("UserPromptSubmit", { prompt: "Postgres" });
    expect(desk.state()).toBe("working");
  });

  test("to a Stop that lists only the subagent that began the asking one", async () => {
    const { desk, agent } = await atWork();
    await agent.hook("PermissionRequest", tool("rm -rf build", { agent_id: "inner" }));
    await agent.hook("Stop", stop("Started.", { background_tasks: [{ id: "outer", type: "subagent" }] }));
    expect(desk.state()).toBe("needs_attention/permission");
    await agent.hook("Stop", stop("Done."));
    expect(desk.state()).toBe("completed");
  });

  test("to a subagent that sleeps on a usage limit and wakes", async () => {
    const desk = createDesk(AWAY);
    await desk.world.observe({ kind: "blocked", reason: "permission", call: "p1" });
    await desk.world.observe({ kind: "turn_failed", limit: { sleeps: true } });
    await desk.world.observe({ kind: "prompt", automatic: true });
    expect(desk.state()).toBe("needs_attention/permission");
  });

  test("to the answer to another dialog of the same MCP server", async () => {
    const { desk, agent } = await atWork();
    for (const id of ["1", "2"]) await agent.hook("Elicitation", { mcp_server_name: "docs", elicitation_id: id });
    await agent.hook("ElicitationResult", { mcp_server_name: "docs", elicitation_id: "1" });
    expect(desk.state()).toBe("needs_attention/question");
    await agent.hook("ElicitationResult", { mcp_server_name: "docs" });
    expect(desk.state()).toBe("working");
  });

  test("at the end of a turn that no hook began, with no text sent", async () => {
    const { desk, agent } = await atWork("kiro", { desk: { sendText: false } });
    await agent.hook("Stop", { assistant_response: "Done." });
    await desk.advance("5s");
    await agent.hook("Stop", { assistant_response: ASKS });
    expect(desk.state()).toBe("needs_attention/question");
  });
});

describe("a goodbye between turns", () => {
  const waitsFor = {
    "a subagent": { background_tasks: [{ id: "x", type: "subagent" }] },
    "the next tick": { session_crons: [{ id: "c", prompt: "poll" }] },
  };

  test.each(Object.keys(waitsFor))(
    "is a failure while the agent waits for %s, unless the person quits",
    async (what) => {
      const states = [];
      for (const reason of ["other", "prompt_input_exit"]) {
        const { desk, agent } = await atWork();
        await agent.hook("Stop", stop("Started.", waitsFor[what]));
        await agent.hook("SessionEnd", { reason });
        states.push(desk.world.sessions().map((session) => session.reason));
      }
      expect(states).toEqual([["abandoned_wait"], []]);
    },
  );

  test("is a failure at Codex's plan dialog", async () => {
    const { desk, agent } = await atWork("codex");
    agent.write({ payload: { type: "item_completed", item: { type: "Plan", text: "Split the form." } } });
    await agent.hook("Stop", { last_assistant_message: null });
    await agent.hook("SessionEnd", { reason: "other" });
    expect(desk.state()).toBe("failed/no_verdict");
  });
});

test("a loop whose every tick reports `completed` rings only for the last", async () => {
  const { desk, agent } = await atWork();
  const pending = { session_crons: [{ id: "c", prompt: "poll" }] };
  await agent.hook("Stop", stop("Started.", pending));
  for (const [message, more] of [["Still red.", pending], ["Still red again.", pending], ["Green."]]) {
    await desk.advance("5m");
    await agent.hook("UserPromptSubmit", { prompt: "poll" });
    await agent.callTool({ arguments: { status: "completed", message, sessionId: agent.sessionId } });
    await agent.hook("Stop", stop(message, more));
  }
  await desk.advance("30s");
  expect(rang(desk)).toEqual(["completed: Green."]);
});

test("a plan that is turned down in OpenCode's terminal is no success", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("opencode");
  const emit = (type, properties = {}) =>
    agent.hook(undefined, { type, properties: { sessionID: "s", ...properties } });
  await agent.hook(undefined, {
    type: "hook:chat.message",
    input: { sessionID: "s" },
    output: { parts: [{ text: "Plan" }] },
  });
  await agent.hook(undefined, {
    type: "hook:tool.execute.before",
    input: { sessionID: "s", tool: "plan_exit", callID: "c" },
  });
  await emit("question.asked", { id: "q", questions: [{ question: "Build?" }] });
  await emit("question.replied", { requestID: "q", answers: [["No"]] });
  await emit("session.idle");
  expect(desk.state()).toBe("needs_attention/interrupted");
});
