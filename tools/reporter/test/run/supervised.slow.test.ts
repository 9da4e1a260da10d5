import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";
import { hook, scriptFile, until, workShell } from "./support/shell.ts";

const PROMPT = hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
const SUBAGENT = { id: "a1", type: "subagent", status: "running", description: "Check tests" };
const ABANDONS = [PROMPT, hook("Stop", { background_tasks: [SUBAGENT] }), hook("SessionEnd")];

async function startOffice() {
  const gateway = await startGateway();
  const alerts = () => gateway.webhook.alerts;
  return { gateway, shell: workShell(gateway.machineEnv()), alerts };
}

test("hooks, the status tool and the printed result make one row and one alert, and the output is untouched", async () => {
  const { gateway, shell, alerts } = await startOffice();
  const params = { name: STATUS_TOOL, arguments: { status: "completed", message: "Fixed.", sessionId: "own-id" } };
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const agent = scriptFile(
    "claude",
    PROMPT,
    // As Codex starts a server: with none of its own environment.
    `(echo '${call}'; until [ -s answer ]; do sleep 0.05; done) | env -u AGENTBEACON_RUN agentbeacon mcp --agent claude-code > answer`,
    hook("Stop", { last_assistant_message: "Done: all tests pass." }),
    'cat "$RECORDINGS/claude-success.json"; echo careful >&2',
  );
  const ran = await shell.run(`${agent}agentbeacon run --task SHOP-7 --require-verdict -- claude -p x > out
    echo $?; cmp out "$RECORDINGS/claude-success.json"`);
  expect(ran).toMatchObject({ code: 0, stdout: "0\n", stderr: "careful\n" });
  await expect.poll(alerts).toMatchObject([{ text: "Fixed.\nDone: all tests pass.\nCost: under $0.01" }]);
  expect(await gateway.sessions()).toMatchObject([{ agent: "claude-code", status: "completed", task: "SHOP-7" }]);
});

test("with the gateway away the exit code is still right, and the one alert comes later", async () => {
  const { gateway, shell, alerts } = await startOffice();
  await gateway.stop();
  const { code, stderr } = await shell.run(`${scriptFile("claude", ...ABANDONS)}agentbeacon run -- claude`);
  expect([code, stderr]).toEqual([71, expect.stringMatching(/failed \(abandoned_wait\).*Check tests/)]);
  const declared = await shell.run("agentbeacon run --require-verdict -- agentbeacon report completed Fixed.");
  expect(declared).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Queued/) });

  await gateway.start();
  await shell.run("agentbeacon run -- true");
  await expect
    .poll(() =>
      alerts()
        .map(({ session }) => `${session.agent} ${session.reason ?? session.status}`)
        .sort(),
    )
    .toEqual(["agentbeacon completed", "claude-code abandoned_wait", "true completed"]);
});

test("the hook points a call of the status tool at the run's session, for agents that call it over HTTP", async () => {
  const call = hook("PreToolUse", { tool_name: `mcp__beacon__${STATUS_TOOL}`, tool_input: { status: "completed" } });
  const { stdout } = await workShell().run(`${scriptFile("work", call)}agentbeacon run --session s7 -- ./work`);
  expect(JSON.parse(stdout).hookSpecificOutput.updatedInput).toMatchObject({ agent: "work", sessionId: "s7" });
});

test("a script tells a usage limit from a failed ticket by the result file, with the same exit code", async () => {
  const shell = workShell();
  const limits = [];
  for (const error of ["rate_limit", "invalid_request"]) {
    const agent = scriptFile("claude", PROMPT, hook("StopFailure", { error }), "exit 1");
    const { code, stderr } = await shell.run(`${agent}agentbeacon run --result result.json -- claude`);
    limits.push([code, stderr.includes("usage limit"), JSON.parse(shell.read("result.json")).session.limit]);
  }
  expect(limits).toEqual([
    [1, true, {}],
    [1, false, undefined],
  ]);
});

test("a helper beneath a run's agent does not end the run, and an ignored run sends nothing but is judged", async () => {
  const { gateway, shell } = await startOffice();
  const own = { session_id: "helper" };
  const helper = scriptFile("helper", hook("StopFailure", own), hook("SessionEnd", own), "true");
  const call = { tool_name: "Bash", tool_input: { command: "helper" } };
  const agent = scriptFile("claude", PROMPT, hook("PreToolUse", call), "./helper", hook("Stop"));
  const ignored = "AGENTBEACON_IGNORE=1 agentbeacon run -- agentbeacon report failed";
  const { stdout } = await shell.run(`${helper}${agent}${ignored}; echo $?; agentbeacon run -- claude; echo $?`);
  expect(stdout).toBe("70\n0\n");
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "completed" }]);
});

test("a hook that comes after the agent's exit makes no second row", async () => {
  const { gateway, shell } = await startOffice();
  const late = `(${until("over")}; ${hook("StopFailure", { error: "rate_limit" })}; touch hooked) > /dev/null &`;
  await shell.run(`${scriptFile("claude", PROMPT, late, "exit 1")}agentbeacon run -- claude
    touch over; ${until("hooked")}; agentbeacon run -- true`);
  await expect.poll(gateway.sessions).toMatchObject([{ status: "failed" }, { agent: "true", status: "completed" }]);
});

test("when run itself is killed, the session fails for want of a verdict", async () => {
  const { gateway, shell, alerts } = await startOffice();
  const { child } = shell.start("exec agentbeacon run -- cat");
  await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
  child.kill("SIGKILL");
  await expect.poll(alerts).toMatchObject([{ type: "failed", session: { reason: "no_verdict", ended: true } }]);
});

test("at the deadline, alert lets the work finish, and stop says that it may be half done", async () => {
  const { shell, alerts } = await startOffice();
  const running = shell.start(`agentbeacon run --deadline 0.2s -- sh -c '${until("go")}'`);
  await expect.poll(alerts).toMatchObject([{ type: "needs_attention", session: { reason: "deadline" } }]);
  writeFileSync(join(shell.folder, "go"), "");
  expect((await running.ended).code).toBe(0);

  expect((await shell.run("agentbeacon run --deadline 0.2s --on-deadline stop -- sleep 600")).code).toBe(124);
  const stopped = { type: "failed", text: expect.stringContaining("half done"), session: { reason: "deadline" } };
  await expect.poll(alerts).toMatchObject([{}, { type: "completed" }, stopped]);
});

test("a wait that is resolved by its handle lets the run succeed, and work left behind can resolve its own", async () => {
  const { gateway, shell } = await startOffice();
  const waits = "agentbeacon report waiting --wait-id ci --print-handle";
  const resolved = await shell.run(`agentbeacon run -- sh -c 'agentbeacon resolve $(${waits}) completed'`);
  expect(resolved.code).toBe(0);

  const later = `(${until("over")}; agentbeacon report completed Deployed. --resolves ci) &`;
  const { stdout } = await shell.run(
    `agentbeacon run --session s7 -- sh -c '${waits} > handle; ${later}'; echo $?; touch over`,
  );
  expect(stdout).toBe("75\nMB16:sh:s7 is completed.\n");
  expect((await gateway.sessions()).map(({ status }) => status)).toEqual(["completed", "completed"]);
});

test.each([
  ["--deadline 0", /--deadline: 0 is zero/],
  ["--deadline 2001-01-01T00:00:00Z", /in the past/],
  ["--deadline 8d", /over the limit of 7 days/],
  ["--on-deadline stop", /needs a --deadline/],
  ["--deadline 1h --on-deadline stop --grace 5m", /--grace: 5m is over the limit of 1m/],
])("%s is refused before anything runs", async (flags, message) => {
  const ran = await workShell().run(`agentbeacon run ${flags} -- echo ran`);
  expect(ran).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});
