import { STATUS_TOOL } from "@agentbeacon/contract";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { COMMAND, scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { firstSpool } from "../src/paths.ts";
import { append } from "../src/spool/append.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

/** The official client, with no token and no home in the server's environment. Gives a function that calls the tool. */
async function connect(home, name, ...options) {
  const client = new Client({ name, version: "1" });
  const args = [COMMAND, "mcp", "--home", home, ...options];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { HOME: home } }));
  onTestFinished(() => client.close());
  return async (given, _meta = undefined) => {
    const { content, isError } = await client.callTool({ name: STATUS_TOOL, arguments: given, _meta });
    return { text: content[0].text, isError };
  };
}

test("a declaration lands on its hooks' session, and a wait's handle comes back and works", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  await machine.hook("codex", "UserPromptSubmit", { prompt: "deploy it" });
  const call = await connect(machine.home, "codex-mcp-client");
  await expect.poll(gateway.sessions).toHaveLength(1);

  const given = { status: "waiting", sessionId: "invented", message: "Deploying with token=hunter2" };
  const { session, wait } = JSON.parse((await call(given, { sessionId: "s1" })).text);
  expect(session).toEqual({ key: "MB16:codex:s1", status: "waiting" });
  expect(await gateway.sessions()).toMatchObject([{ task: "deploy it", message: "Deploying with token=[masked]" }]);
  await gateway.call(`/api/v1/waits/${wait.handle}/resolve`, { body: { outcome: "completed" }, token: null });
  expect(await gateway.sessions()).toMatchObject([{ status: "completed" }]);

  expect(await call({ status: "done" })).toEqual({ isError: true, text: expect.stringContaining("is not one of") });
  const endless = await call({ status: "waiting", wait: { deadline: "never" } });
  expect(endless).toEqual({ isError: true, text: expect.stringContaining("wait.deadline") });
});

test("with the gateway away the answer says that it is only queued, and it arrives in its place among the hooks", async () => {
  const gateway = await startGateway();
  await gateway.stop();
  const machine = workstation(gateway);
  const call = await connect(machine.home, "claude-code");
  await machine.hook("claude-code", "UserPromptSubmit");
  const answer = await call({ status: "failed", sessionId: "s1", message: "The tests fail." });
  expect(answer).toEqual({ isError: undefined, text: expect.stringMatching(/^Only queued: /) });
  await machine.hook("claude-code", "Stop", { last_assistant_message: "That is all." });

  await gateway.start();
  await expect.poll(() => machine.spool().waiting).toBe(0);
  expect(await gateway.sessions()).toMatchObject([{ status: "failed" }]);
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ text: "The tests fail." }]);
});

test("a call that cannot name its session goes to the one in a turn, and among several to none of them", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  const call = await connect(machine.home, "some-editor", "--agent", "cursor");
  const keyOfCall = async () => JSON.parse((await call({ status: "working" })).text).session.key;
  for (const [index, key] of ["MB16:cursor:c0", "MB16:cursor:default"].entries()) {
    await machine.hook("cursor", "beforeSubmitPrompt", { conversation_id: `c${index}` });
    await expect.poll(gateway.sessions).toHaveLength(index + 1);
    expect(await keyOfCall()).toBe(key);
  }
});

test("a dialog that a killed courier left in the spool is sent without another hook", async () => {
  const standIn = await startStandIn(confirm);
  const { home } = workstation(standIn);
  append(firstSpool(home), {
    observation: { kind: "blocked", reason: "question", at: Date.now(), agent: "codex", sessionId: "s1" },
  });
  await connect(home, "codex-mcp-client");
  await expect.poll(() => standIn.requests[0]?.batch.observations).toMatchObject([{ kind: "blocked" }]);
});

test("on a machine that is not connected the model is told so", async () => {
  const call = await connect(scratchFolder(), "claude-code");
  expect(await call({ status: "completed" })).toEqual({
    isError: true,
    text: expect.stringContaining("not connected"),
  });
});
