import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, observationSchema } from "@agentbeacon/contract";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { ADAPTERS } from "../src/agents/adapters.ts";
import { isEndless } from "../src/hook/endless.ts";
import { readHook } from "../src/hook/read-hook.ts";
import { projectOf } from "../src/os/project.ts";
import { outgoing } from "../src/privacy/outgoing.ts";
import { atDialog, createDesk } from "./support/desk.ts";
import { RECORDINGS } from "./support/recordings.ts";

const NO_HOLDS = { HOLD: 0, DESK_WINDOW: 0 };

describe("a dialog says what is asked", () => {
  const questions = [{ question: "Which database?", options: [{ label: "SQLite" }, { label: "Postgres" }] }];
  test.each([
    ["Edit", { file_path: "src/cart.ts", new_string: "private" }, "permission", "Edit: src/cart.ts"],
    ["AskUserQuestion", { questions }, "question", "Which database? (SQLite / Postgres)"],
    ["ExitPlanMode", { plan: "1. Mend it" }, "question", "Approve the plan?\n1. Mend it"],
    ["apply_patch", { command: "*** Begin Patch\n*** Update File: a.ts\n+private" }, "permission", "Edit: a.ts"],
  ])("%s", async (tool_name, tool_input, reason, message) => {
    const desk = createDesk();
    await desk.startAgent("claude-code").hook("PermissionRequest", { tool_name, tool_input });
    expect(desk.session()).toMatchObject({ status: "needs_attention", reason, message, project: "shop" });
  });
});

test("a bare yes leaves the task as it was", async () => {
  const desk = createDesk();
  await (await atDialog(desk, "claude-code")).hook("UserPromptSubmit", { prompt: "Yes!" });
  expect(desk.session()).toMatchObject({ status: "working", task: "fix the checkout bug" });
});

test("the status tool's own hooks do not undo what it declared, and the turn's end adds no alert", async () => {
  const desk = createDesk(NO_HOLDS);
  const agent = await atDialog(desk, "claude-code");
  const call = { tool_name: "mcp__agentbeacon__agentbeacon_set_status", tool_input: { status: "completed" } };
  await agent.callTool({ arguments: await agent.hook("PreToolUse", call) });
  await agent.hook("PostToolUse", call);
  await agent.hook("PostToolBatch", { tool_calls: [call] });
  expect(desk.state()).toBe("completed");
  await agent.hook("Stop", { last_assistant_message: "Done." });
  expect(desk.alerts()).toEqual(["needs_attention", "completed"]);
});

test("a dev server in the background holds up no result, and a build does", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("claude-code");
  for (const [command, status] of Object.entries({ "npm run dev": "completed", "npm run build": "waiting" })) {
    await agent.hook("UserPromptSubmit", { prompt: "start it" });
    await agent.hook("Stop", { background_tasks: [{ id: command, type: "shell", status: "running", command }] });
    expect(desk.state()).toBe(status);
  }
});

test("known and added endless commands are told from ones that end", () => {
  const endless = [
    "cd web && PORT=3 pnpm dev",
    "npx vite",
    "tail -f log",
    "docker compose up",
    "tsc -w",
    "./my-daemon",
  ];
  const ending = ["npm test", "vite build", "docker compose up -d", "gh pr checks --watch", "git push origin dev"];
  expect([...endless, ...ending].filter((command) => isEndless(command, ["my-daemon"]))).toEqual(endless);
});

describe("Cursor, as its documentation has it", () => {
  test.each([
    ["completed", { status: "completed", message: "The cart works." }],
    ["aborted", { status: "needs_attention", reason: "interrupted" }],
    ["error", { status: "failed", reason: "error" }],
  ])("a turn that stops as %s", async (status, expected) => {
    const desk = createDesk();
    const agent = desk.startAgent("cursor");
    const about = { conversation_id: "c1", workspace_roots: ["/home/dev/cart"] };
    await agent.hook("beforeSubmitPrompt", { ...about, prompt: "fix the cart" });
    await agent.hook("afterShellExecution", { ...about, command: "ls" });
    await agent.hook("afterAgentResponse", { ...about, text: "The cart works." });
    expect(desk.state()).toBe("working");
    await agent.hook("stop", { ...about, status });
    expect(desk.session()).toMatchObject({ ...expected, sessionId: "c1", project: "cart", task: "fix the cart" });
  });
});

test("Kiro without a session id has one session for each folder", async () => {
  const desk = createDesk();
  for (const cwd of ["/home/dev/shop", "/home/dev/cart", "/home/dev/shop"]) {
    await desk.startAgent("kiro").hook("userPromptSubmit", { session_id: undefined, cwd, prompt: "go to work" });
  }
  expect(desk.world.sessions().map(({ project }) => project)).toEqual(["shop", "cart"]);
});

test("a worktree goes by its repository's name and its own branch, from any folder in it", () => {
  const root = scratchFolder();
  const gitDir = join(root, "shop/.git/worktrees/fix");
  for (const folder of [gitDir, join(root, "fix/src")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/fix/checkout\n");
  writeFileSync(join(root, "fix/.git"), `gitdir: ${gitDir}\n`);
  expect(projectOf(join(root, "fix/src"))).toEqual({ project: "shop", branch: "fix/checkout" });
});

test("a payload in which a later version changed any field gives only observations that the gateway takes", () => {
  // These payloads have no transcript, so Copilot's patience for one runs out on a clock that races.
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 60_000));
  onTestFinished(() => clock.mockRestore());
  const lines = RECORDINGS.flatMap(({ lines: all }) => all.filter(({ hook }) => hook));
  const changed = fc.tuple(fc.constantFrom(...AGENTS), fc.constantFrom(...lines), fc.nat(), fc.jsonValue());
  const property = fc.property(changed, ([agent, { event, hook }, index, value]) => {
    const free = Object.keys(hook).filter((key) => !/session_?id|^properties$|^input$/i.test(key));
    const payload = { session_id: "s1", input: { sessionID: "s1" }, ...hook, [free[index % free.length]]: value };
    const { submissions } = readHook({
      ...{ agent, adapter: ADAPTERS[agent], event, payload, at: 1, env: {} },
      ...{
        memoryOf: () => new Map(),
        findAgentProcess: () => ({}),
        callsOf: () => new Map(),
        settings: () => ({ endlessCommands: [], ignoredFolders: [] }),
        warn: () => {},
      },
    });
    for (const { observation } of submissions) observationSchema.parse(outgoing(observation, true));
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
});
