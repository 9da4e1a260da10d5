import { execFileSync } from "node:child_process";
import {
  closeSync,
  constants,
  cpSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { callOf, toolOf } from "../src/agents/tools.ts";
import { sendSignal } from "../src/run/signals.ts";
import { bash, event, launchedMachine, QUIET, runProgram } from "./support/launched.ts";
import { confirm, killCouriers, startStandIn } from "./support/workstation.ts";

const sentTo = ({ requests }) => [
  ...new Map(requests.flatMap(({ batch }) => batch.observations).map((each) => [each.seq, each])).values(),
];
const call = (command) => callOf(toolOf("Bash", { command }));

/** A connected machine in mid-turn, whose courier takes hooks. */
async function inTurn({ shell = "/bin/dash", patience = "30", real = false } = {}) {
  const [gateway, standIn] = [await startGateway(), await startStandIn(confirm)];
  const machine = launchedMachine();
  await machine.connect(gateway);
  if (!real) writeFileSync(join(machine.home, ".env"), `AGENTBEACON_URL=${standIn.url}\nAGENTBEACON_TOKEN=secret\n`);
  // Called sh, bash keeps to POSIX, as it does on macOS.
  machine.shell = join(machine.bin, "sh");
  symlinkSync(shell, machine.shell);
  await machine.hook(event("UserPromptSubmit", { prompt: "Fix the checkout" }));
  await machine.pipes();
  machine.countNodeStarts();
  machine.setPatience(patience);
  /** All that was sent after the prompt, once a last dialog has arrived. */
  async function sent() {
    await machine.hook(bash("PermissionRequest", "last"));
    await expect.poll(() => sentTo(standIn).at(-1)?.message).toBe("Bash: last");
    return sentTo(standIn).slice(1, -1);
  }
  return { gateway, machine, sent };
}

function freeze(pid) {
  sendSignal(pid, "SIGSTOP");
  onTestFinished(() => void sendSignal(pid, "SIGCONT"));
}

describe.each(["/bin/dash", "/bin/bash", "/bin/busybox"])("under %s", (shell) => {
  test("a tool call's hooks start no Node, and stay in order with a dialog's, which does", async () => {
    const { machine, sent } = await inTurn({ shell });
    const command = `echo "ü 😀" '$HOME' \\ %s\n\`x\``;
    const output = { tool_response: "a test passes\n".repeat(20_000) };
    expect(await machine.hook(bash("PreToolUse", command), { ODD: "a'b\"c\n$d\\ é\t" })).toEqual(QUIET);
    expect(machine.nodeStarts()).toBe(0);
    expect(await machine.hook(bash("PermissionRequest", command))).toEqual(QUIET);
    expect(await machine.hook(bash("PostToolUse", command, output))).toEqual(QUIET);
    expect(await machine.hook(event("PostToolBatch"))).toEqual(QUIET);
    expect(machine.nodeStarts()).toBe(1);
    expect(await sent()).toMatchObject([
      { kind: "activity", call: call(command), project: "shop", attended: true },
      { kind: "blocked", call: call(command) },
      { kind: "activity", call: call(command), finished: true },
      { kind: "activity", finished: true },
    ]);
    expect(machine.log()).toBe("");
  });

  test("a frozen courier holds up no hook, and when it wakes does not close the dialog that came since", async () => {
    const { gateway, machine } = await inTurn({ shell, patience: "0.2", real: true });
    const courier = machine.courier();
    freeze(courier);
    const output = { tool_response: "hunter2" };
    for (const payload of [
      bash("PostToolUse", "make", output),
      bash("PreToolUse", "make"),
      bash("PermissionRequest", "make"),
    ])
      expect(await machine.hook(payload)).toEqual(QUIET);
    expect(machine.nodeStarts()).toBe(3);
    expect((await runProgram("/bin/grep", ["-rl", "hunter2", machine.home, machine.env.TMPDIR], {})).stdout).toBe("");

    sendSignal(courier, "SIGCONT");
    await machine.pipes();
    machine.setPatience("30");
    await machine.hook(bash("PreToolUse", "ls", { session_id: "later" }));
    await expect.poll(gateway.sessions).toHaveLength(2);
    expect(await gateway.sessions()).toContainEqual(
      expect.objectContaining({ sessionId: "s1", status: "needs_attention" }),
    );
    expect([machine.courier(), machine.nodeStarts()]).toEqual([courier, 3]);
  });

  test("nor does it hold up a hook that has more to say than a pipe holds", async () => {
    const { machine, sent } = await inTurn({ shell, patience: "0.2" });
    const courier = machine.courier();
    freeze(courier);
    expect(await machine.hook(bash("PostToolUse", "make", { tool_response: "x".repeat(900_000) }))).toEqual(QUIET);
    sendSignal(courier, "SIGCONT");
    expect(await sent()).toMatchObject([{ kind: "activity", call: call("make"), finished: true }]);
  });

  test("a courier that hangs in the middle of a hook is replaced, and the hook is reported once", async () => {
    const { machine, sent } = await inTurn({ shell, patience: "3" });
    const [courier, cwd] = [machine.courier(), join(machine.userHome, "shop")];
    const head = join(cwd, ".git/HEAD");
    mkdirSync(join(cwd, ".git"), { recursive: true });
    execFileSync("mkfifo", [head]);
    const hook = machine.hook(bash("PreToolUse", "make", { cwd }));
    // This opens only once the courier is waiting to read it.
    let writer: number;
    await expect.poll(() => (writer = openSync(head, constants.O_WRONLY | constants.O_NONBLOCK))).toBeDefined();
    onTestFinished(() => closeSync(writer));
    rmSync(head);
    expect(await hook).toEqual(QUIET);
    expect(await sent()).toMatchObject([{ kind: "activity", call: call("make") }]);
    expect(machine.courier()).not.toBe(courier);
  });
});

test("a courier that is killed with a hook in its pipe loses nothing, and its successor clears its pipes away", async () => {
  const { machine, sent } = await inTurn({ patience: "2" });
  const [courier, pipes] = [machine.courier(), await machine.pipes()];
  freeze(courier);
  const hook = machine.hook(bash("PreToolUse", "make"));
  await expect.poll(() => readdirSync(pipes)).toContain("0.claimed");
  sendSignal(courier, "SIGKILL");
  expect(await hook).toEqual(QUIET);
  expect(await sent()).toMatchObject([{ kind: "activity", call: call("make") }]);
  expect(await machine.pipes()).not.toBe(pipes);
  expect(readdirSync(machine.env.TMPDIR)).toHaveLength(1);
});

test("more hooks at once than there are pipes are each reported once, and whole", async () => {
  const { machine, sent } = await inTurn();
  const commands = Array.from({ length: 24 }, (_, index) => `echo ${String(index).repeat(40_000)}`);
  // Each in a session of its own, or the courier would leave out all but the last.
  const results = await Promise.all(
    commands.map((command, index) => machine.hook(bash("PreToolUse", command, { session_id: `s${index}` }))),
  );
  expect(results).toEqual(commands.map(() => QUIET));
  expect((await sent()).map((each) => each.call).sort()).toEqual(commands.map(call).sort());
});

test("the status tool's call is still given its session, and a broken or huge payload is still read", async () => {
  const { machine, sent } = await inTurn();
  const status = { tool_name: "mcp__agentbeacon__agentbeacon_set_status", tool_input: { status: "failed" } };
  const { stdout } = await machine.hook(event("PreToolUse", status));
  expect(JSON.parse(stdout).hookSpecificOutput.updatedInput).toEqual({
    status: "failed",
    agent: "claude-code",
    sessionId: "s1",
  });
  expect(await machine.hook(JSON.stringify(bash("PreToolUse", "cut")).slice(0, -2))).toEqual(QUIET);
  expect(await machine.hook(bash("PostToolUse", "huge", { tool_response: "x".repeat(5_000_000) }))).toEqual(QUIET);
  expect((await sent()).map((each) => each.call)).toEqual([call("cut"), call("huge")]);
});

test("each hook goes by its own environment, not the courier's", async () => {
  const { machine, sent } = await inTurn();
  const other = await startStandIn(confirm);
  const journal = join(machine.userHome, "a run's journal é");
  writeFileSync(`${journal}.json`, JSON.stringify({ agent: "claude-code", sessionId: "run-1", journal }));
  const hook = (session_id, env) => machine.hook(bash("PreToolUse", "make", { session_id }), env);
  await hook("ignored", { AGENTBEACON_IGNORE: "1" });
  await hook("elsewhere", { AGENTBEACON_URL: other.url, AGENTBEACON_TOKEN: "another" });
  await hook("discreet", { AGENTBEACON_SEND_TEXT: "off" });
  await hook("supervised", { AGENTBEACON_RUN: `${journal}.json` });
  expect(machine.nodeStarts()).toBe(0);

  expect((await sent()).map(({ sessionId, project }) => [sessionId, project])).toEqual([
    ["discreet", undefined],
    ["run-1", "shop"],
  ]);
  expect(JSON.parse(readFileSync(journal, "utf8"))).toMatchObject({ kind: "activity", sessionId: "run-1" });
  await expect.poll(() => sentTo(other)).toMatchObject([{ sessionId: "elsewhere" }]);
});

test("the courier finds the agent's process from a hook's, and sees it die", async () => {
  const { gateway, machine } = await inTurn({ real: true });
  const agent = join(machine.bin, "codex.mjs");
  const hook = `${machine.command().replaceAll("claude-code", "codex")}`;
  const input = JSON.stringify(bash("PreToolUse", "make", { session_id: "dies" }));
  writeFileSync(
    agent,
    `(await import("node:child_process")).execSync(${JSON.stringify(hook)}, ${JSON.stringify({ input })});`,
  );
  await runProgram(process.execPath, [agent], machine.env);
  expect(machine.nodeStarts()).toBe(0);
  const died = expect.objectContaining({ sessionId: "dies", status: "failed", reason: "no_verdict" });
  await expect.poll(gateway.sessions).toContainEqual(died);
});

test("a hook in a container, or in a copy of the home folder, is not taken by this courier", async () => {
  const { machine } = await inTurn();
  const input = JSON.stringify(bash("PreToolUse", "make"));
  const container = [
    "--user",
    "--map-root-user",
    "--pid",
    "--fork",
    "--mount-proc",
    "/bin/sh",
    "-c",
    machine.command(),
  ];
  expect(await runProgram("/usr/bin/unshare", container, machine.env, input)).toEqual(QUIET);
  expect(machine.nodeStarts()).toBe(1);

  const copy = join(machine.userHome, "copy");
  cpSync(machine.home, copy, { recursive: true, verbatimSymlinks: true });
  onTestFinished(() => killCouriers(copy));
  await runProgram("/bin/sh", ["-c", machine.command().replaceAll(machine.home, copy)], machine.env, input);
  expect(machine.nodeStarts()).toBe(2);
});

test("after an upgrade in place, the next hook is read by the new program, and so is the courier", async () => {
  const { machine, sent } = await inTurn();
  const [courier, hookFile] = [machine.courier(), join(machine.app, "dist/hook.cjs")];
  cpSync(hookFile, `${hookFile}.new`);
  renameSync(`${hookFile}.new`, hookFile);
  await machine.hook(bash("PreToolUse", "make"));
  await expect.poll(() => machine.courier() ?? courier).not.toBe(courier);
  await machine.pipes();
  const starts = machine.nodeStarts();
  await machine.hook(bash("PostToolUse", "make"));
  expect(machine.nodeStarts()).toBe(starts);
  expect(await sent()).toMatchObject([{ kind: "activity" }, { kind: "activity", finished: true }]);
});

test("pipes that a killed hook has left claimed are replaced", async () => {
  const { machine } = await inTurn();
  const pipes = await machine.pipes();
  writeFileSync(join(pipes, "0.claimed"), "");
  utimesSync(join(pipes, "0.claimed"), 0, 0);
  await machine.hook(bash("PreToolUse", "make"));
  expect(machine.nodeStarts()).toBe(0);
  await expect.poll(machine.pipes).not.toBe(pipes);
});
