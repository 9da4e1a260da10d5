import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { REAL_AGENTS } from "./support/agents.ts";
import { startMachine } from "./support/machine.ts";
import { declares } from "./support/model.ts";

const PROMPT = "fix the checkout bug";
const CLAUDE = ["claude", "-p", PROMPT, "--output-format", "json"];
const FIXED = declares({ status: "completed", message: "Checkout is fixed." });
const subagent = (prompt) => ({
  tool: "Agent",
  input: { description: "Check a part", prompt, subagent_type: "general-purpose", run_in_background: true },
});

async function setUp(agent, { hooks = true, settings = {} } = {}) {
  const gateway = await startGateway(settings);
  const machine = await startMachine(agent);
  onTestFinished(() => machine.stop());
  if (hooks) await machine.connect(gateway.url, gateway.token);
  else await machine.expose(gateway.url);
  const address = hooks ? {} : { AGENTBEACON_URL: gateway.url, AGENTBEACON_TOKEN: gateway.token };
  return {
    gateway,
    machine,
    run: (words, variables = {}) => machine.run(["agentbeacon", "run", ...words], { ...address, ...variables }),
    /** The one alert and the one row, once the courier has had time to add to them what it should not. */
    async outcome() {
      await expect.poll(() => gateway.webhook.alerts).not.toEqual([]);
      await sleep(4000);
      const [sessions, { alerts }] = [await gateway.sessions(), gateway.webhook];
      expect([sessions, alerts]).toMatchObject([[{ agent, project: "shop" }], [{ type: sessions[0].status }]]);
      return { ...sessions[0], text: alerts[0].text };
    },
  };
}

test.each([true, false])(
  "Claude Code exits 0 after abandoning its subagent, and the run fails (hooks: %s)",
  async (hooks) => {
    const { machine, run, outcome } = await setUp("claude-code", { hooks });
    machine.model.script(PROMPT, subagent("check the tests"), "I will wait for the agent.");
    machine.model.script("check the tests", () => new Promise(() => {}));
    const showsExit = ["sh", "-c", '"$@"; echo "claude exited with $?" >&2', "sh"];
    const { code, stdout, stderr } = await run(["--agent", "claude-code", "--", ...showsExit, ...CLAUDE], {
      CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS: "4000",
    });
    expect(JSON.parse(stdout).is_error).toBe(false);
    expect([code, stderr]).toEqual([71, expect.stringContaining("claude exited with 0")]);
    expect(await outcome()).toMatchObject({ status: "failed", reason: "abandoned_wait", ended: true });
  },
);

test("Claude Code's declared result is the verdict, with its cost", async () => {
  const { machine, run, outcome } = await setUp("claude-code");
  machine.model.script(PROMPT, FIXED, "All tests pass.");
  expect((await run(["--require-verdict", "--", ...CLAUDE])).code).toBe(0);
  expect(await outcome()).toMatchObject({
    task: PROMPT,
    text: "Checkout is fixed.\nAll tests pass.\nCost: under $0.01",
  });
});

test("Claude Code's success after a refused permission needs the person", async () => {
  const { machine, run, outcome } = await setUp("claude-code", { settings: { HOLD: "10s" } });
  machine.model.script(PROMPT, REAL_AGENTS["claude-code"].shell("touch build.txt"), "All tests pass.");
  expect((await run(["--", ...CLAUDE])).code).toBe(73);
  expect(await outcome()).toMatchObject({ reason: "permission", text: expect.stringContaining("touch build.txt") });
});

test("three of Claude Code's subagents finish while it is busy and the webhook is down: one alert, with the result", async () => {
  const { gateway, machine, run, outcome } = await setUp("claude-code");
  const parts = ["check the cart", "check the tax", "check the mail"];
  const finished = [];
  for (const part of parts) machine.model.script(part, () => finished.push(part) && "Fine.");
  const result = "All three parts are fine.";
  machine.model.script(PROMPT, parts.map(subagent), async () => {
    await expect.poll(() => finished).toHaveLength(3);
    await sleep(3000);
    return result;
  });
  machine.model.script("<task-notification>", result);
  gateway.webhook.answer = () => 503;
  expect((await run(["--", ...CLAUDE])).code).toBe(0);
  await expect.poll(() => gateway.webhook.requests.length).toBeGreaterThan(1);
  gateway.webhook.answer = () => 204;
  expect(await outcome()).toMatchObject({ status: "completed", text: expect.stringContaining(result) });
});

test("a deadline stops Claude Code and the command that it runs", async () => {
  const { machine, run, outcome } = await setUp("claude-code");
  machine.model.script(PROMPT, REAL_AGENTS["claude-code"].shell("touch began && tail -f /dev/null"));
  const flags = ["--deadline", "20s", "--on-deadline", "stop"];
  expect((await run([...flags, "--", ...CLAUDE, "--allowedTools", "Bash"])).code).toBe(124);
  expect((await machine.run(["sh", "-c", "ls began; ps -A -o comm="])).stdout).toMatch(/^began\n(?!.*(tail|claude))/s);
  expect(await outcome()).toMatchObject({ status: "failed", reason: "deadline" });
});

test("Codex's status tool joins the run, although Codex gives it no environment and skips untrusted hooks", async () => {
  const { machine, run, outcome } = await setUp("codex");
  machine.model.script(PROMPT, FIXED, "All tests pass.");
  expect((await run(["--require-verdict", "--", "codex", "exec", "--json", PROMPT])).code).toBe(0);
  expect((await outcome()).text.split("\n")).toEqual([
    expect.stringContaining("The hooks of codex never spoke"),
    "Checkout is fixed.",
    "All tests pass.",
    "Cost: 20 tokens in, 10 out",
  ]);
});

test("Codex's failed turn says why", async () => {
  const { machine, run, outcome } = await setUp("codex");
  machine.model.script(PROMPT, () => Promise.reject(new Error("usage limit")));
  expect((await run(["--", "codex", "exec", "--json", PROMPT])).code).toBe(1);
  expect(await outcome()).toMatchObject({ status: "failed", text: expect.stringContaining("usage limit") });
});

test("an ACP client drives OpenCode through the tap, and its permission request shows and clears", async () => {
  const { gateway, machine } = await setUp("opencode");
  const board = (expected) => expect.poll(gateway.sessions).toMatchObject([{ agent: "opencode", ...expected }]);
  const waitsToBeCleared = async () => {
    await board({ status: "working" });
    return FIXED;
  };
  machine.model.script(PROMPT, REAL_AGENTS.opencode.shell("touch build.txt"), waitsToBeCleared, "All tests pass.");
  machine.model.script("deploy it", REAL_AGENTS.opencode.shell("touch deployed.txt"), "Deployed.");
  machine.model.script("try again", () => Promise.reject(new Error("usage limit")));

  const child = machine.start(["agentbeacon", "acp", "--", "opencode", "acp"]);
  child.stderr.pipe(process.stderr);
  let choice = "allow_once";
  await acp
    .client({ name: "orchestrator" })
    .onRequest(acp.methods.client.session.requestPermission, async ({ params }) => {
      await board({ sessionId: params.sessionId, reason: "permission", message: expect.stringContaining("touch ") });
      const { optionId } = params.options.find(({ kind }) => kind === choice);
      return { outcome: { outcome: "selected", optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
      const { initialize, session } = acp.methods.agent;
      await agent.request(initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      const { sessionId } = await agent.request(session.new, { cwd: machine.project, mcpServers: [] });
      const prompt = (text) => agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] });

      expect((await prompt(PROMPT)).stopReason).toBe("end_turn");
      await board({ status: "completed", message: "Checkout is fixed.", task: PROMPT, branch: "fix-checkout" });
      expect((await machine.run(["ls"])).stdout).toBe("build.txt\n");
      await expect
        .poll(() => gateway.webhook.alerts)
        .toMatchObject([{ type: "needs_attention" }, { type: "completed" }]);

      choice = "reject_once";
      await prompt("deploy it");
      await board({ status: "needs_attention", message: expect.stringMatching(/^Nobody could grant.*deployed/) });
      await expect(prompt("try again")).rejects.toThrow();
      await board({ status: "failed", message: expect.stringContaining("usage limit") });
    });
  child.stdin.end();
  await board({ ended: true });
});
