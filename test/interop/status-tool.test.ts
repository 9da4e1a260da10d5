import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { REAL_AGENTS } from "./support/agents.ts";
import { startMachine } from "./support/machine.ts";
import { declares } from "./support/model.ts";
import { startNtfy } from "./support/ntfy.ts";

const QUESTION = "修复 🚀\nWhich database should I use?";
const PROMPT = "Fix the checkout";

/** The tool alone, with no hooks: added by each agent's own command. */
const ADD_SERVER = {
  "claude-code": {
    http: ({ url, token }) => [
      ...["claude", "mcp", "add", "--scope", "user", "--transport", "http", "agentbeacon", `${url}/mcp`],
      ...["--header", `Authorization: Bearer ${token}`],
    ],
    stdio: () => ["claude", "mcp", "add", "--scope", "user", "agentbeacon", "--", "agentbeacon", "mcp"],
  },
  codex: {
    http: ({ url }) => [
      ...["codex", "mcp", "add", "agentbeacon", "--url", `${url}/mcp`],
      ...["--bearer-token-env-var", "AGENTBEACON_TOKEN"],
    ],
    stdio: () => ["codex", "mcp", "add", "agentbeacon", "--", "agentbeacon", "mcp"],
  },
};

/** Runs one turn with these calls of the tool, and gives the answers that the model got. */
async function callTool(agent, transport, gateway, ...calls) {
  const machine = await startMachine(agent);
  onTestFinished(machine.stop);
  await machine.expose(gateway.url);
  const { url, token } = gateway;
  if (transport === "stdio") machine.write(".agentbeacon/.env", `AGENTBEACON_URL=${url}\nAGENTBEACON_TOKEN=${token}\n`);
  expect(await machine.run(ADD_SERVER[agent][transport](gateway))).toMatchObject({ code: 0 });

  machine.model.script(PROMPT, ...calls.map(declares));
  const allowed = agent === "claude-code" ? ["--allowedTools", "mcp__agentbeacon__agentbeacon_set_status"] : [];
  const variables = transport === "http" ? { AGENTBEACON_TOKEN: token } : {};
  expect(await machine.run([...REAL_AGENTS[agent].headless(PROMPT), ...allowed], variables)).toMatchObject({ code: 0 });
  return machine.model.toolResults();
}

async function retainedSession({ mqttPort, token }) {
  const { stdout } = await promisify(execFile)("mosquitto_sub", [
    ...["-h", "127.0.0.1", "-p", String(mqttPort), "-u", "MB16", "-P", token],
    ...["-t", "agentbeacon/v1/sessions/#", "-C", "1", "-W", "30", "-F", "%j"],
  ]);
  const { topic, retain, payload } = JSON.parse(stdout);
  return { topic, retain, session: JSON.parse(payload) };
}

describe.each([
  ["claude-code", "http"],
  ["claude-code", "stdio"],
  ["codex", "http"],
  ["codex", "stdio"],
])("the real %s calls the status tool over %s", (agent, transport) => {
  test("mosquitto_sub, connecting afterwards, shows the session, and the alert's signature verifies", async () => {
    const secret = `whsec_${randomBytes(24).toString("base64")}`;
    const gateway = await startGateway({ WEBHOOK_SECRET: secret });
    await callTool(agent, transport, gateway, { status: "needs_attention", message: QUESTION });

    await expect.poll(() => gateway.webhook.requests).toHaveLength(1);
    const { topic, retain, session } = await retainedSession(gateway);
    expect(session).toMatchObject({ machine: "MB16", agent, status: "needs_attention", message: QUESTION });
    expect([topic, retain]).toEqual([`agentbeacon/v1/sessions/MB16/${agent}/${session.sessionId}`, 1]);

    const [{ body, headers }] = gateway.webhook.requests;
    const receiver = new Webhook(secret);
    expect(receiver.verify(body, headers)).toMatchObject({ type: "needs_attention", session: { key: session.key } });
    expect(() => receiver.verify(body.replace("needs_attention", "completed"), headers)).toThrow(/signature/);
  });

  test("a wrong status gets an answer to correct from, and the corrected call reaches a real ntfy server", async () => {
    const ntfy = await startNtfy();
    const gateway = await startGateway({ WEBHOOK_URL: ntfy.url, WEBHOOK_FORMAT: "ntfy" });
    const right = { status: "needs_attention", project: "商店", message: QUESTION };
    const [refusal] = await callTool(agent, transport, gateway, { status: "stuck" }, right);

    expect(refusal).toMatch(/status.*needs_attention/);
    await expect
      .poll(ntfy.messages, { interval: 1000 })
      .toMatchObject([
        { title: `${agent} needs you · 商店 on MB16`, message: expect.stringContaining(QUESTION), priority: 4 },
      ]);
  });
});
