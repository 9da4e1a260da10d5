import { expect, test } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";
import { hook, scriptFile, workShell } from "../run/support/shell.ts";

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const PROMPT = line({
  id: 1,
  method: "session/prompt",
  params: { sessionId: "s1", prompt: [{ type: "text", text: "Go" }] },
});
const ASKS = line({
  id: 1,
  method: "session/request_permission",
  params: {
    sessionId: "s1",
    toolCall: { toolCallId: "t", title: "deploy --token=ghp_abcdefghijklmnopqrstuvwxyz0123456789" },
  },
});

test("any bytes pass unchanged both ways, and the agent's exit code too", async () => {
  const { stdout } = await workShell().run(`set -o pipefail
    { printf '{ "id" : 1 }\\r\\nnull\\n[1]\\n\\n{"method":"session/prompt"}\\n'; head -c 3000000 /dev/urandom; } > data
    agentbeacon acp -- sh -c 'cat; exit 3' < data | cmp - data; echo $?`);
  expect(stdout).toBe("3\n");
});

test("an agent with hooks is one row, whose dialog is masked, and whose death fails it", async () => {
  const gateway = await startGateway();
  const agent = scriptFile(
    "kiro-cli",
    "read prompt",
    hook("UserPromptSubmit", { prompt: "Go" }),
    `printf %s '${ASKS}'`,
    "read answer; read poison; kill -KILL $$",
  );
  const { child, ended } = workShell(gateway.machineEnv()).start(`${agent}agentbeacon acp -- kiro-cli acp`);
  child.stdin.write(PROMPT);
  await expect.poll(gateway.sessions).toMatchObject([{ key: "MB16:kiro:s1", reason: "permission" }]);
  expect((await gateway.sessions())[0].message).toMatch(/^deploy --token=(?!ghp_abc)/);
  child.stdin.write(line({ id: 1, result: { outcome: { outcome: "selected", optionId: "yes" } } }));
  await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
  child.stdin.write("\n");
  expect(await ended).toMatchObject({ code: 137, stdout: ASKS, stderr: "" });
  await expect.poll(gateway.sessions).toMatchObject([{ status: "failed", reason: "no_verdict", ended: true }]);
});

test("when the tap itself is killed in mid-turn, the session fails", async () => {
  const gateway = await startGateway();
  const { child } = workShell(gateway.machineEnv()).start("exec agentbeacon acp --attended -- sed d");
  child.stdin.write(PROMPT);
  await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
  child.kill("SIGKILL");
  await expect.poll(gateway.sessions).toMatchObject([{ status: "failed", reason: "no_verdict" }]);
});
