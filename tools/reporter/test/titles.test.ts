import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { ADAPTERS } from "../src/agents/adapters.ts";
import { atDialog, createDesk } from "./support/desk.ts";

test.each([
  [true, expect.stringMatching(/^rotate (?!ghp_a)/)],
  [false, null],
])("with SEND_TEXT %s, the name of a Claude Code session leaves the machine as %j", async (sendText, title) => {
  const desk = createDesk({}, { sendText });
  const agent = desk.startAgent("claude-code");
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  await agent.hook("UserPromptSubmit", { prompt: "more", session_title: `rotate ghp_${"a1B".repeat(12)}` });
  expect(desk.world.session().title).toEqual(title);
});

test("OpenCode's title counts once its model has made one", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("opencode");
  async function titleAfter(title) {
    await agent.hook(undefined, { type: "session.updated", properties: { info: { id: "s", title } } });
    const output = { parts: [{ type: "text", text: "fix the checkout bug" }] };
    await agent.hook(undefined, { type: "hook:chat.message", input: { sessionID: "s" }, output });
    return desk.world.session().title;
  }
  expect(await titleAfter("New session - 2030-01-15T12:00:00.000Z")).toBe("fix the checkout bug");
  expect(await titleAfter("Checkout rounding")).toBe("Checkout rounding");
});

test("a /rename in OpenCode shows with no later prompt", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("opencode");
  const output = { parts: [{ type: "text", text: "fix the checkout bug" }] };
  await agent.hook(undefined, { type: "hook:chat.message", input: { sessionID: "s" }, output });
  await agent.hook(undefined, { type: "session.idle", properties: { sessionID: "s" } });
  await agent.hook(undefined, { type: "session.updated", properties: { info: { id: "s", title: "mine" } } });
  expect(desk.session()).toMatchObject({ status: "completed", title: "mine" });
});

test("Claude Code's generated title and a /rename are read from its transcript, and leave a dialog as it is", async () => {
  const desk = createDesk({ DESK_WINDOW: 0 });
  const agent = await atDialog(desk, "claude-code");
  const { episode } = desk.session();
  agent.write({ type: "ai-title", aiTitle: "Checkout rounding" }, { type: "user", aiTitle: 'no-title"' });
  await desk.advance("3s");
  expect(desk.session().title).toBe("Checkout rounding");
  agent.write({ type: "custom-title", customTitle: "mine" }, { type: "ai-title", aiTitle: "Later" });
  await desk.advance("20s");
  expect(desk.session()).toMatchObject({ title: "mine", status: "needs_attention", episode });
  expect(desk.alerts()).toEqual(["needs_attention"]);
});

test.each([true, false])("with SEND_TEXT %s a name is sent once, and brings no session back", async (sendText) => {
  const desk = createDesk({ KEEP_COMPLETED: "1s", HOLD: 0, DESK_WINDOW: 0 }, { sendText });
  const agent = desk.startAgent("claude-code");
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  await agent.hook("Stop", { last_assistant_message: "Fixed." });
  await desk.advance("5s");
  agent.write({ type: "custom-title", customTitle: "mine" });
  await desk.advance("10s");
  expect(desk.sent.slice(2).map(({ givenTitle }) => givenTitle)).toEqual([sendText ? "mine" : undefined]);
  expect(desk.session()).toBeFalsy();
  expect(desk.alerts()).toEqual(["completed"]);
});

test.each([
  ["name: Fix the cart\nuser_named: false", { ownTitle: "Fix the cart" }],
  [`name: 'it''s: #1 "x"'\nuser_named: true`, { givenTitle: `it's: #1 "x"` }],
  ['name: "a\\tb"\nuser_named: true', { givenTitle: "a\tb" }],
  ["name: |-\n  two\n  lines", {}],
  ["client_name: github/cli", {}],
])("Copilot's workspace file %j gives %j", (yaml, names) => {
  const file = join(scratchFolder(), "workspace.yaml");
  writeFileSync(file, `id: s1\n${yaml}\n`);
  expect(ADAPTERS.copilot.names.read(file, "s1", 0)).toEqual(names);
});

function codexThread(...threadNames) {
  const home = scratchFolder();
  const transcript = join(home, "sessions/2030/01/15/rollout.jsonl");
  mkdirSync(dirname(transcript), { recursive: true });
  writeFileSync(transcript, `${JSON.stringify({ type: "session_meta", payload: { cwd: "/home/dev/shop/api" } })}\n`);
  const index = [...threadNames.map((name) => ({ id: "s1", thread_name: name })), { id: "s2", thread_name: "not s1" }];
  writeFileSync(join(home, "session_index.jsonl"), index.map((line) => `${JSON.stringify(line)}\n`).join(""));
  return transcript;
}

test("Codex's latest name counts, unless it is only a cut prompt", () => {
  const { fileOf, read } = ADAPTERS.codex.names;
  expect(read(fileOf(codexThread("fix it", "Fix the cart")), "s1", 0)).toEqual({ ownTitle: "Fix the cart" });
  expect(read(fileOf(codexThread("use the key sk-ab…")), "s1", 0)).toEqual({});
});

test.each([
  ["Fix the cart | total | shop", { asks: false }],
  ["⠙ Fix the cart | total | shop", { asks: false }],
  ["[ ! ] Action Required | Fix the cart | to... | shop (codex)", { asks: true }],
  ["Fix the cart | shop", undefined],
  ["Fix the cart | total | blog", undefined],
  ["An old name | shop", undefined],
  ["shop", undefined],
])("a terminal titled %j shows Codex's thread: %j", (title, shown) => {
  const transcript = codexThread("An old name", "Fix the cart | total");
  expect(ADAPTERS.codex.readTerminalTitle(title, "s1", transcript)).toEqual(shown);
});
