import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS, observationSchema } from "@agentbeacon/contract";
import { describe, expect, test } from "vitest";
import { cli, scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { tool } from "./support/desk.ts";
import { recording } from "./support/recordings.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

const SILENT = { code: 0, stdout: "", stderr: "" };
const sent = ({ requests }) => requests.flatMap(({ batch }) => batch.observations);

test("a recorded turn goes through the hook and the courier to the board and the phone, and the courier leaves", async () => {
  const gateway = await startGateway();
  const { env, lines } = recording("claude-code/permission-approved");
  const machine = workstation(gateway, env);
  for (const { hook, expect: expected } of lines.filter((line) => line.hook)) {
    expect(await machine.run(["hook", "claude-code"], JSON.stringify(hook))).toMatchObject(SILENT);
    if (expected) await expect.poll(gateway.sessions).toMatchObject([{ ...expected, project: "shop" }]);
  }
  await expect.poll(gateway.sessions).toEqual([]);
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "needs_attention" }, { type: "completed" }]);
  await expect.poll(machine.spool).toMatchObject({ waiting: 0, courierPid: undefined });
  expect(machine.log()).toBe("");
});

test("a turn that ends while the gateway is away arrives later, in order and with its own time", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  await gateway.stop();
  await machine.hook("codex", "UserPromptSubmit", { prompt: "fix the checkout bug" });
  await machine.hook("codex", "PreToolUse", tool("make"));
  expect(await machine.hook("codex", "Stop", { last_assistant_message: "Fixed." })).toMatchObject(SILENT);
  await expect.poll(() => machine.spool().error?.message).toContain("cannot reach the gateway");

  // Its successor, which the next hook starts, takes up the same spool.
  process.kill(machine.spool().courierPid, "SIGKILL");
  await gateway.start();
  const backAt = Date.now();
  await machine.hook("codex", "SessionEnd");
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "completed", text: "Fixed." }]);
  const { since, task } = gateway.webhook.alerts[0].session;
  expect([Date.parse(since) < backAt, task]).toEqual([true, "fix the checkout bug"]);
  await expect.poll(machine.log).toContain("the gateway is reached again");
});

test("a gateway that accepts a connection and never answers holds up no hook, and loses nothing", async () => {
  const standIn = await startStandIn(() => undefined);
  const machine = workstation(standIn);
  await machine.hook("codex", "UserPromptSubmit");
  await expect.poll(() => standIn.requests).not.toEqual([]);
  expect(await machine.hook("codex", "Stop")).toMatchObject(SILENT);
  await expect.poll(() => machine.spool().waiting).toBe(2);
});

test("hooks that start at once share one courier, which sends each of them once", async () => {
  const standIn = await startStandIn(confirm);
  const machine = workstation(standIn);
  const ids = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(ids.map((session_id) => machine.hook("codex", "UserPromptSubmit", { session_id })));
  await expect.poll(() => machine.spool().waiting).toBe(0);
  expect(
    sent(standIn)
      .map(({ sessionId }) => sessionId)
      .sort(),
  ).toEqual(ids);
  expect(new Set(standIn.requests.map(({ batch }) => batch.spool)).size).toBe(1);
});

describe("bad input", () => {
  const GOOD = JSON.stringify({ session_id: "s1", hook_event_name: "Stop" });
  test.each([
    ["no agent", [], GOOD, "the agent must be one of"],
    ["an unknown agent", ["--clod", "Stop"], GOOD, "the agent must be one of"],
    ["empty input", ["codex"], "", "standard input was empty"],
    ["half a payload", ["codex"], '{"prompt":"private', "not a JSON object"],
    ["a list", ["codex"], "[]", "not a JSON object"],
    ["no event", ["copilot"], '{"sessionId":"s1"}', "names no event"],
    ["no session", ["codex", "Stop"], "{}", "names no session"],
  ])("with %s the hook exits 0, prints nothing and logs the cause", async (_, args, input, cause) => {
    const machine = workstation(await startStandIn(confirm));
    expect(await machine.run(["hook", ...args], input)).toMatchObject(SILENT);
    expect(machine.log()).toContain(cause);
    expect([machine.log().includes("private"), machine.spool().waiting]).toEqual([false, 0]);
  });

  test("20 MB of tool output stays behind, and its event is still reported", async () => {
    const standIn = await startStandIn(confirm);
    const machine = workstation(standIn);
    const fields = tool("cat big", { tool_response: "x".repeat(20_000_000) });
    expect(await machine.hook("codex", "PostToolUse", fields)).toMatchObject(SILENT);
    expect(machine.log()).toContain("too large to keep (20 MB)");
    await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "activity" }]);
    expect(JSON.stringify(standIn.requests).length).toBeLessThan(2000);
  });

  const dialog = (input, id = '"s1"') =>
    `{"session_id":${id},"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":${input}}`;
  test.each([
    ["70 MB of input", () => dialog(`{"command":"make","env":"${"x".repeat(70_000_000)}"}`)],
    [
      "its session named after 70 MB",
      () => `{"tool_input":{"a":"${"x".repeat(70_000_000)}"},"session_id":"s1","hook_event_name":"PermissionRequest"}`,
    ],
    ["endless nesting", () => dialog(`{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`)],
    ["a command of objects", () => dialog('{"command":[{"toString":1}]}')],
    ["an id over the limit", () => dialog('{"command":"make"}', `"${"s".repeat(5000)}"`)],
    ["its end cut off", () => dialog('{"command":"make all"}').slice(0, -5)],
  ])("a dialog with %s still needs the person", async (_, payload) => {
    const standIn = await startStandIn(confirm);
    expect(await workstation(standIn).run(["hook", "claude-code"], payload())).toMatchObject(SILENT);
    await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "blocked" }]);
    expect(observationSchema.safeParse(sent(standIn)[0]).error).toBeUndefined();
  });

  test("a turn that lists 20,000 background tasks fits in a batch, and so holds up no dialog behind it", async () => {
    const standIn = await startStandIn(confirm);
    const background_tasks = Array.from({ length: 20_000 }, (_, n) => ({ id: `t${n}`, description: "x".repeat(100) }));
    await workstation(standIn).hook("claude-code", "Stop", { background_tasks });
    await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "turn_ended" }]);
    expect(JSON.stringify(standIn.requests[0].batch).length).toBeLessThan(LIMITS.bodyBytes / 10);
  });

  test("with a home that cannot be written the hook still exits 0, and says so on standard error", async () => {
    const file = join(scratchFolder(), "file");
    writeFileSync(file, "");
    const ended = await cli(["hook", "codex", "--home", file], { input: GOOD });
    expect(ended).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("cannot write") });
  });

  test("a typo in the settings loses no report, and sends no text", async () => {
    const standIn = await startStandIn(confirm);
    const machine = workstation(standIn);
    writeFileSync(join(machine.home, ".env"), "\ufeffAGENTBEACON_SEND_TEXT=flase\r\n");
    await machine.hook("codex", "PermissionRequest", tool("make private"));
    await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "blocked" }]);
    expect(JSON.stringify(standIn.requests)).not.toContain("private");
    expect(machine.log()).toContain("AGENTBEACON_SEND_TEXT");
  });
});

test.each([
  ["claude-code", (input) => ({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: input } })],
  ["gemini", (input) => ({ hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: input } })],
  ["copilot", (input) => ({ modifiedArgs: input })],
])("%s is told to put its session into the status tool's call, and is given no decision", async (agent, wrap) => {
  const { lines } = recording(`${agent}/mcp-rewrite`);
  const { hook, event } = lines.find((line) => JSON.stringify(line).includes("set_status"));
  const machine = workstation(await startStandIn(confirm));
  const { stdout } = await machine.run(["hook", agent, ...(event ? [event] : [])], JSON.stringify(hook));
  expect(JSON.parse(stdout)).toEqual(wrap({ ...lines.find(({ mcp }) => mcp).mcp.arguments, agent }));
});

const NOON = Date.parse("2026-01-02T12:00:00Z");
const copilotLine = (type, data, at) => `${JSON.stringify({ type, data, timestamp: new Date(at).toISOString() })}\n`;
const copilotTurn = (content, at) =>
  copilotLine("assistant.message", { content }, at - 3) + copilotLine("hook.start", { hookType: "agentStop" }, at);

test.each([
  ["is not there yet", undefined, "agentStop", NOON],
  ["ends at a tool", copilotLine("hook.start", { hookType: "postToolUse" }, NOON - 50), "agentStop", NOON],
  ["ends with the turn before", copilotTurn("All done.", NOON - 90), "agentStop", NOON],
  ["is late for a hook in Claude Code's dialect", copilotTurn("All done.", NOON - 90), "Stop", new Date(NOON)],
])("Copilot's last message is waited for when its transcript %s", async (_, early, event, timestamp) => {
  const standIn = await startStandIn(confirm);
  const machine = workstation(standIn);
  const transcriptPath = join(machine.home, "events.jsonl");
  if (early) writeFileSync(transcriptPath, early);
  const hook = machine.hook("copilot", event, { transcriptPath, timestamp });
  await sleep(300);
  appendFileSync(transcriptPath, copilotTurn("Shall I push?", NOON));
  await hook;
  await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "turn_ended", message: "Shall I push?" }]);
});

test("Copilot's turn still ends when its transcript never catches up", async () => {
  const standIn = await startStandIn(confirm);
  await workstation(standIn).hook("copilot", "agentStop", { transcriptPath: "/nowhere/events.jsonl", timestamp: NOON });
  await expect.poll(() => sent(standIn)).toMatchObject([{ kind: "turn_ended" }]);
});

test("a secret reaches neither the gateway nor the disk", async () => {
  let away = true;
  const standIn = await startStandIn((request) => (away ? [503, "away"] : confirm(request)));
  const machine = workstation(standIn);
  const command = "deploy --token hunter2";
  await machine.hook("gemini", "BeforeAgent", { prompt: `run ${command}` });
  await machine.hook("gemini", "BeforeTool", tool(command));
  await machine.hook("gemini", "Notification", {
    notification_type: "ToolPermission",
    details: { type: "exec", command },
  });
  await machine.hook("cursor", "afterAgentResponse", { text: `I ran ${command}` });
  const queued = machine.onDisk();
  away = false;
  await expect.poll(() => sent(standIn).at(-1)?.message).toContain("Shell: deploy --token [masked]");
  expect(JSON.stringify(standIn.requests) + queued + machine.onDisk()).not.toContain("hunter2");
});

test("the hook's bundle loads nothing that is slow to load", () => {
  const bundle = readFileSync(new URL("../../../dist/hook.cjs", import.meta.url), "utf8");
  expect(bundle).not.toMatch(/ZodError|^var .* require\("(?:node:)?(?:https?|net|crypto|child_process)"\)/m);
});

test("OpenCode's plugin reports a recorded turn, and puts the session into the status tool's call", async () => {
  const gateway = await startGateway();
  const { paths } = workstation(gateway);
  const { agentBeacon } = await import(join(paths.dist, "opencode-plugin.js"));
  const plugin = await agentBeacon(paths)({ directory: "/home/dev/shop" });
  const { lines } = recording("opencode/permission-approved");
  for (const { hook, expect: expected } of lines.filter((line) => line.hook).slice(0, -1)) {
    await (hook.type.startsWith("hook:")
      ? plugin[hook.type.slice(5)](hook.input, hook.output)
      : plugin.event({ event: hook }));
    if (expected) await expect.poll(gateway.sessions).toMatchObject([expected]);
  }
  const [{ sessionId, message }] = await gateway.sessions();
  expect(message).toBe("Done: all tests pass.");

  const output = { args: { status: "failed" } };
  await plugin["tool.execute.before"]({ tool: "agentbeacon_agentbeacon_set_status", sessionID: sessionId }, output);
  expect(output.args).toEqual({ status: "failed", agent: "opencode", sessionId });
  await expect(plugin["chat.message"](null, null)).resolves.toBeUndefined();
});
