import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { anyListens } from "../src/os/ports.ts";
import { procTable, psTable } from "../src/os/processes.ts";
import { submit } from "../src/spool/submit.ts";
import { tool } from "./support/desk.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

/** Makes the hook and its courier take their macOS paths. `ps` is then this system's, which takes the same options. */
function asOnMacOS() {
  const folder = scratchFolder();
  const [preload, node] = [join(folder, "darwin.cjs"), join(folder, "node")];
  const pretend = 'Object.defineProperty(process, "platform", { value: "darwin" });';
  writeFileSync(preload, `${pretend}\nprocess.execPath = ${JSON.stringify(node)};\n`);
  writeFileSync(node, `#!/bin/sh\nexec '${process.execPath}' --require '${preload}' "$@"\n`, { mode: 0o755 });
  return { node, env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } };
}

const onLinux = () => ({ node: process.execPath, env: { DISPLAY: ":none" } });

describe.each([
  ["on Linux", onLinux, ["xprintidle", "60000"], "notify-send"],
  ["as on macOS", asOnMacOS, ["ioreg", '  | "HIDIdleTime" = 60000000000'], "osascript"],
])("the courier %s", (_, system, idleClock, notifier) => {
  test("sees an approved command start, and then the agent die of SIGKILL", async () => {
    const gateway = await startGateway();
    const agent = workstation(gateway, { ...system().env, AGENTBEACON_PRESENCE: "off" }).startAgent();
    const command = "cd / && sleep '600'";
    await agent.hook("UserPromptSubmit", { prompt: "build it" });
    await agent.hook("PermissionRequest", tool(command));
    await expect.poll(gateway.sessions).toMatchObject([{ status: "needs_attention", message: `Bash: ${command}` }]);
    // Linux's `ps` also rounds the boot time down, so a command approved within a second can seem older than its dialog.
    await sleep(1000);
    agent.start(command);
    await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
    agent.kill();
    await expect.poll(gateway.sessions).toMatchObject([{ status: "failed", reason: "no_verdict", ended: true }]);
  });

  test("says when the keyboard was last used", async () => {
    const standIn = await startStandIn(confirm);
    const machine = workstation(standIn, system().env);
    machine.install(...idleClock);
    await machine.hook("codex", "UserPromptSubmit");
    const idle = () => standIn.requests.map(({ batch }) => batch.sentAt - batch.presentAt).find(Boolean);
    await expect.poll(() => machine.hook("codex", "PreToolUse").then(idle)).toBeGreaterThanOrEqual(60_000);
    expect(idle()).toBeLessThan(90_000);
  });

  test("raises a desktop notification, with its text as text, when an alert cannot reach the gateway", async () => {
    const { node } = system();
    const machine = workstation({ url: `http://127.0.0.1:${await freePort()}` });
    const calls = machine.install(notifier);
    const about = { at: Date.now() - 60_000, agent: "codex", sessionId: "s1", project: "shop" };
    const observation = { ...about, kind: "blocked", reason: "permission", message: 'Bash: echo "$(id)" <b>' };
    submit({ ...machine.paths, node }, [{ observation }], machine.env);
    const quoted = `Bash: echo "$(id)" ${notifier === "osascript" ? "<b>" : "&lt;b&gt;"}\n`;
    await expect
      .poll(() => calls().slice(-3))
      .toEqual(["--", "codex needs you · shop", expect.stringContaining(quoted)]);
  });
});

test.each([
  ["in a terminal", true, { terminal: true }],
  ["as codex exec in a terminal", false, { terminal: true, args: ["exec"] }],
  ["with no terminal", undefined, {}],
])("a session that was started %s is reported as attended: %s", async (_, attended, how) => {
  const standIn = await startStandIn(confirm);
  await workstation(standIn).startAgent(how).hook("UserPromptSubmit");
  await expect.poll(() => standIn.requests[0]?.batch.observations[0].kind).toBe("prompt");
  expect(standIn.requests[0].batch.observations[0].attended).toBe(attended);
});

test("Codex's error is read from its transcript, even when the line is written in two parts", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  const transcript_path = join(machine.home, "rollout.jsonl");
  const line = (message) => `${JSON.stringify({ payload: { type: "task_complete", error: { message } } })}\n`;
  writeFileSync(transcript_path, line("The turn before."));
  await machine.hook("codex", "UserPromptSubmit", { transcript_path });
  appendFileSync(transcript_path, line("Over the limit.").slice(0, 30));
  await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
  appendFileSync(transcript_path, line("Over the limit.").slice(30));
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "failed", text: "Over the limit." }]);
});

test.each([
  [1000, true],
  [60_000, false],
])("a goodbye %i ms after the last keystroke is marked as the person's: %s", async (idle, byPerson) => {
  const standIn = await startStandIn(confirm);
  const machine = workstation(standIn, { DISPLAY: ":none", CLAUDE_CODE_SESSION_ATTENDED: "1" });
  machine.install("xprintidle", idle);
  await machine.hook("claude-code", "SessionEnd", { reason: "other" });
  await expect.poll(() => standIn.requests[0]?.batch.observations).toMatchObject([{ kind: "ended" }]);
  expect(standIn.requests[0].batch.observations[0].byPerson).toBe(byPerson);
});

test("a process that listens on a port is told from one that does not", async () => {
  await startStandIn(confirm);
  expect([anyListens([process.pid]), anyListens([4_194_303])]).toEqual([true, false]);
});

test("ps and /proc agree on a process, and on one that is not there", () => {
  const [byPs, byProc] = [psTable.find(process.pid), procTable.find(process.pid)];
  expect(byPs).toMatchObject({ parent: byProc.parent, terminal: byProc.terminal });
  expect(byPs.args().join(" ")).toBe(byProc.args().join(" "));
  expect(Math.abs(psTable.startedAt(byPs) - procTable.startedAt(byProc))).toBeLessThan(3000);
  expect([psTable.find(4_194_303), procTable.find(4_194_303)]).toEqual([undefined, undefined]);
});
