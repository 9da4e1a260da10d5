import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";

async function connect(gateway, headers = {}) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${gateway.token}`, ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", gateway.url), { requestInit }));
  onTestFinished(() => client.close());
  return { client, call: (args, _meta) => client.callTool({ name: "agentbeacon_set_status", arguments: args, _meta }) };
}

test("there is one tool, which teaches its use in few words", async () => {
  const { client } = await connect(await startGateway());
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["agentbeacon_set_status"]);
  expect(client.getInstructions()).toContain("agentbeacon_set_status");
  expect(JSON.stringify(tools).length + client.getInstructions().length).toBeLessThan(1800);
});

test("a call lands on the board while the webhook hangs, and needs no MCP session across a restart", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => "hang";
  const { call } = await connect(gateway, { "user-agent": "claude-code/2.1.0" });
  const result = await call({ status: "needs_attention", sessionId: 7, machine: "Studio" });
  expect(JSON.parse(result.content[0].text)).toEqual({
    session: { key: "MB16:claude-code:7", status: "needs_attention" },
  });
  await gateway.stop("SIGKILL");
  await gateway.start();
  expect((await call({ status: "completed", sessionId: 7 })).isError).toBeUndefined();
  expect(await gateway.sessions()).toMatchObject([{ key: "MB16:claude-code:7", status: "completed" }]);
});

test("a wrong argument gets an answer that a model can correct from", async () => {
  const gateway = await startGateway();
  const { call } = await connect(gateway);
  expect(await call({ status: "done" })).toEqual({
    isError: true,
    content: [
      {
        type: "text",
        text: expect.stringMatching(
          /status: "done" is not one of needs_attention, failed, completed, working, waiting/,
        ),
      },
    ],
  });
  expect((await call({ status: "waiting", wait: { deadline: "soon" } })).content[0].text).toMatch(
    /wait.deadline: .*such as 20m/,
  );
  expect(await gateway.sessions()).toEqual([]);
});

test("Codex's own session id outranks the model's, and its subagent's result ends nothing", async () => {
  const gateway = await startGateway();
  const { call } = await connect(gateway, { "user-agent": "codex-mcp-client/0.1" });
  await call({ status: "working", sessionId: "invented" }, { sessionId: "s1", threadId: "s1" });
  await call({ status: "completed" }, { sessionId: "s1", threadId: "t2" });
  expect(await gateway.sessions()).toMatchObject([{ key: "MB16:codex:s1", status: "working" }]);
});
