import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { thinking } from "./support/model.ts";

// A turn's end that is taken back after its hook must be taken back within the hold, or it would ring.
const HELD = { HOLD: "5s" };
const PROMPT = "Build the shop";
const WORKING = { status: "working" };
const HOOKS_FILE = { "claude-code": ".claude/settings.json", codex: ".codex/hooks.json" };

/** Nobody is typing on this machine, so nothing that happens counts as the person's own act. */
async function connectedAlone(agent, settings = {}) {
  const connected = await startConnected(agent, settings);
  const { machine } = connected;
  machine.write(".agentbeacon/.env", "AGENTBEACON_PRESENCE=off\n");
  const { gateway } = connected;
  const isAgents = (session) => session.agent === agent;
  const alerts = () => gateway.webhook.alerts.filter(({ session }) => isAgents(session));
  return {
    machine,
    gateway,
    alerts,
    shows: (session: object) =>
      expect.poll(async () => (await gateway.sessions()).filter(isAgents)).toMatchObject([session]),
    /** Has another machine raise an alert, and waits for it. Any that was being held has gone out by then. */
    async outlastHold() {
      const sessionId = randomUUID();
      await gateway.report({ agent: "clock", sessionId, status: "completed" }, "Studio");
      await expect.poll(() => gateway.webhook.alerts.map(({ session }) => session.sessionId)).toContain(sessionId);
    },
    /** Waits until exactly these alerts have come, each with a part of its text. */
    rings: (...expected: [type: string, text: string][]) =>
      expect
        .poll(alerts)
        .toMatchObject(expected.map(([type, text]) => ({ type, text: expect.stringContaining(text) }))),
  };
}

async function begin(machine, agent, prompt = PROMPT, options = []) {
  const terminal = await openAgent(machine, agent, ...options);
  await (agent === "codex" && prompt.startsWith("/") ? terminal.command(prompt) : terminal.submit(prompt));
  return terminal;
}

/** A step at which the model thinks until it is released, and that tells when the agent has got there. */
function pause() {
  const { step, release } = thinking();
  let reached = false;
  return {
    step() {
      reached = true;
      return step();
    },
    release,
    reached: (timeout = 60_000) => expect.poll(() => reached, { timeout }).toBe(true),
  };
}

/** Somebody else's Stop hook, which refuses one stop once this shell command has ended. */
function refuseOneStop(machine, agent, before = "true") {
  const refusal = JSON.stringify({ decision: "block", reason: "Run the linter first" });
  machine.write("refuse.sh", `cd; [ -e refused ] && exit\ntouch refused\n${before}\necho '${refusal}'\n`);
  const settings = JSON.parse(readFileSync(join(machine.home, HOOKS_FILE[agent]), "utf8"));
  settings.hooks.Stop.push({ hooks: [{ type: "command", command: `sh ${machine.home}/refuse.sh` }] });
  machine.write(HOOKS_FILE[agent], settings);
}

describe.each(["claude-code", "codex"] as const)("the real %s, in a terminal", (agent) => {
  const { shell, dialog, headless, env } = REAL_AGENTS[agent];

  test("needs the person at its plan dialog, and works again once the plan is approved", async () => {
    const { machine, shows, rings } = await connectedAlone(agent, HELD);
    const building = pause();
    const plan = "# Plan\n- Add the basket";
    if (agent === "codex") {
      machine.model.script(PROMPT, `<proposed_plan>\n${plan}\n</proposed_plan>`);
      machine.model.script("Implement the plan", building.step);
    } else {
      const writePlan = ({ body }) => {
        const [file_path] = /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(JSON.stringify(body));
        return { tool: "Write", input: { file_path, content: plan } };
      };
      machine.model.script(PROMPT, writePlan, { tool: "ExitPlanMode", input: {} }, building.step);
    }
    const terminal = await begin(machine, agent, `/plan ${PROMPT}`);
    const planDialog = agent === "codex" ? "Implement this plan?" : "Would you like to proceed?";
    await terminal.sees(planDialog);
    await shows({ status: "needs_attention", reason: "question" });
    await rings(["needs_attention", "Add the basket"]);

    await terminal.approve(planDialog);
    await building.reached();
    await shows(WORKING);
    building.release("Built.");
    await rings(["needs_attention", "Add the basket"], ["completed", "Built."]);
  });

  test("keeps working when another hook refuses its stop, and rings only for the real end", async () => {
    const { machine, shows, alerts, rings, outlastHold } = await connectedAlone(agent, HELD);
    refuseOneStop(machine, agent);
    const linting = pause();
    machine.model.script(PROMPT, "Built.");
    machine.model.script("Run the linter first", linting.step);
    await begin(machine, agent);
    await linting.reached();
    await outlastHold();
    expect(alerts()).toEqual([]);
    await shows({ ...WORKING, task: PROMPT });

    linting.release("Built and linted.");
    await rings(["completed", "Built and linted."]);
  });

  test("does not ring for a headless helper that its shell tool runs", async () => {
    const { gateway, machine, rings } = await connectedAlone(agent);
    const [helping, after] = [pause(), pause()];
    const helper = headless("'Summarise one file'").join(" ");
    // An agent may keep its key from the commands that it runs, and a login shell resets the PATH.
    const keys = Object.entries(env({ ...machine, modelUrl: machine.model.url })).map((pair) => pair.join("="));
    const { stdout: path } = await machine.run(["printenv", "PATH"]);
    machine.write("shop/helper.sh", `PATH=${path.trim()} ${keys.join(" ")} ${helper} </dev/null\n`);
    machine.model.script(PROMPT, shell("sh helper.sh"), after.step);
    machine.model.script("Summarise one file", helping.step);
    const terminal = await begin(machine, agent);
    await rings(["needs_attention", "helper.sh"]);
    await terminal.approve(dialog);
    await helping.reached();
    helping.release("It holds the basket.");
    await after.reached();
    expect(machine.model.toolResults().join()).toContain("It holds the basket.");
    await expect.poll(gateway.sessions).toContainEqual(expect.objectContaining({ ...WORKING, task: PROMPT }));

    after.release("Built.");
    await rings(["needs_attention", "helper.sh"], ["completed", "Built."]);
  });

  test("fails, and rings, when it gets SIGTERM in the middle of a turn", async () => {
    const { machine, shows, alerts } = await connectedAlone(agent);
    const building = pause();
    machine.model.script(PROMPT, building.step);
    // Codex's shared daemon answers SIGTERM by finishing its turns first, so there it is no death.
    await begin(machine, agent, PROMPT, agent === "codex" ? ["--no-daemon"] : []);
    await building.reached();
    await shows(WORKING);
    // The process that runs the turn is the MCP server's parent. The one in the terminal may be a launcher.
    const parent = async () => /(\d+) .*\/mcp\.js /.exec((await machine.run(["ps", "-eo", "ppid,args"])).stdout)?.[1];
    await expect.poll(parent).toBeDefined();
    await machine.run(["kill", "-TERM", await parent()]);
    await shows({ status: "failed", reason: "no_verdict", ended: true, acknowledged: false });
    await expect.poll(alerts).toMatchObject([{ type: "failed" }]);
  });
});

test("the real codex works through the turns of a /goal, and rings once when it is reached", async () => {
  const { machine, shows, alerts, rings, outlastHold } = await connectedAlone("codex", HELD);
  const third = pause();
  const look = { tool: "exec_command", input: { cmd: "ls" } };
  const steps = [() => look, () => "One is built.", () => "Two are built.", third.step];
  const next = () => steps.shift()?.() ?? "All are built.";
  machine.model.script(PROMPT, next, next, next);
  await begin(machine, "codex", `/goal ${PROMPT}`);
  await third.reached();
  await outlastHold();
  expect(alerts()).toEqual([]);
  await shows(WORKING);

  third.release({ tool: "update_goal", input: { status: "complete" } });
  await rings(["completed", "All are built."]);
});

describe("the real claude-code, in a terminal", () => {
  const agent = "claude-code";
  const { shell, dialog } = REAL_AGENTS[agent];
  const subagent = (run_in_background = undefined) => ({
    tool: "Agent",
    input: {
      description: "Check a part",
      prompt: "Check the basket",
      subagent_type: "general-purpose",
      run_in_background,
    },
  });

  test("does not ring while another hook takes longer than the hold to refuse its stop", async () => {
    const { machine, shows, alerts, rings, outlastHold } = await connectedAlone(agent, HELD);
    refuseOneStop(machine, agent, "until [ -e checked ]; do sleep 0.1; done");
    const linting = pause();
    machine.model.script(PROMPT, "Built.");
    machine.model.script("Run the linter first", linting.step);
    await begin(machine, agent);
    await expect.poll(() => existsSync(join(machine.home, "refused"))).toBe(true);
    // Twice, since the first hold may begin before the stop has reached the gateway.
    await outlastHold();
    await outlastHold();
    expect(alerts()).toEqual([]);
    machine.write("checked", "");
    await linting.reached();
    await shows(WORKING);

    linting.release("Built and linted.");
    await rings(["completed", "Built and linted."]);
  });

  test("waits between the ticks of a /loop, and rings once for the last", async () => {
    const { machine, shows, rings } = await connectedAlone(agent);
    const ticks = [pause(), pause()];
    const due = [...ticks];
    const everyMinute = { cron: "* * * * *", prompt: "Look at the deploy", recurring: true };
    machine.model.script("Look at the deploy", () => due.shift().step(), "It is live.");
    machine.model.script(PROMPT, { tool: "CronCreate", input: everyMinute }, "I will look every minute.");
    await begin(machine, agent);
    await shows({ status: "waiting" });
    const [id] = /\b[\da-f]{8}\b/.exec(machine.model.toolResults()[0]);

    await ticks[0].reached(120_000);
    await shows({ ...WORKING, task: PROMPT });
    ticks[0].release("It is still rolling out.");
    await shows({ status: "waiting" });

    await ticks[1].reached(120_000);
    ticks[1].release({ tool: "CronDelete", input: { id } });
    await rings(["completed", "It is live."]);
  });

  test("has its result stand, naming the server that it left running", async () => {
    const { machine, shows, rings } = await connectedAlone(agent);
    machine.write("shop/server.js", 'require("node:http").createServer().listen(0, "127.0.0.1");\n');
    const serve = { command: "node server.js", description: "Run the shop", run_in_background: true };
    machine.model.script(PROMPT, { tool: "Bash", input: serve }, "The shop is up.");
    const terminal = await begin(machine, agent);
    await rings(["needs_attention", "server.js"]);
    await terminal.approve(dialog);
    await shows({ status: "waiting" });
    await rings(["needs_attention", "server.js"], ["completed", "The shop is up."]);
    await shows({ status: "completed", message: expect.stringMatching(/Run the shop|server\.js/) });
  });

  test("loses a foreground subagent's dialog when the person refuses it", async () => {
    const { machine, shows } = await connectedAlone(agent);
    machine.model.script(PROMPT, subagent(), pause().step);
    machine.model.script("Check the basket", shell("sh check.sh"), pause().step);
    // In a terminal it otherwise puts every subagent in the background, whatever the model asks for.
    const foregroundOnly = JSON.stringify({ env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" } });
    const terminal = await begin(machine, agent, PROMPT, ["--settings", foregroundOnly]);
    await terminal.sees(dialog);
    await shows({ status: "needs_attention", reason: "permission" });
    await terminal.dismiss(dialog);
    // The subagent is told of the refusal, and goes on. Only a second Esc stops the turn.
    await shows(WORKING);
    await terminal.press("Escape");
    await shows({ status: "needs_attention", reason: "interrupted", acknowledged: true });
  });

  test("keeps a background subagent's dialog when the person interrupts the parent", async () => {
    const { machine, gateway, shows, outlastHold } = await connectedAlone(agent, HELD);
    const checking = pause();
    machine.model.script(PROMPT, subagent(true), shell("sh build.sh"));
    machine.model.script("Check the basket", checking.step, pause().step);
    const terminal = await begin(machine, agent);
    // Esc goes to the dialog in front, so the subagent's must queue behind one of the parent's.
    await terminal.sees(dialog);
    await shows({ reason: "permission", message: expect.stringContaining("build.sh") });
    checking.release(shell("sh check.sh"));
    await expect.poll(async () => JSON.stringify(await gateway.history())).toContain("check.sh");
    await terminal.press("Escape");
    await terminal.sees(/Interrupted[\s\S]*sh check\.sh/);
    await outlastHold();
    await shows({ status: "needs_attention", reason: "permission", message: expect.stringContaining("check.sh") });
  });
});

describe("the real copilot, in a terminal", () => {
  async function beginCopilot(machine, ...options) {
    const terminal = await machine.terminal(["copilot", ...options, "--interactive", PROMPT]);
    await terminal.approve("Confirm folder trust");
    return terminal;
  }

  test("is one session with its subagent, and rings once", async () => {
    const { machine, shows, rings } = await connectedAlone("copilot");
    const after = pause();
    const task = {
      name: "basket",
      agent_type: "general-purpose",
      description: "Look",
      prompt: "Check the basket",
      mode: "sync",
    };
    machine.model.script("Check the basket", { tool: "view", input: { path: machine.project } }, "It is fine.");
    machine.model.script(PROMPT, { tool: "task", input: task }, after.step);
    await beginCopilot(machine);
    await after.reached();
    await shows({ ...WORKING, task: PROMPT });
    after.release("Built.");
    await rings(["completed", "Built."]);
    await shows({ status: "completed", task: PROMPT });
  });

  test("needs the person at its plan dialog, and works again once the plan is approved", async () => {
    const { machine, shows, rings } = await connectedAlone("copilot");
    const plan = { summary: "Add the basket", actions: ["interactive", "exit_only"], recommendedAction: "interactive" };
    machine.model.script(PROMPT, { tool: "exit_plan_mode", input: plan }, pause().step);
    const terminal = await beginCopilot(machine, "--plan");
    await terminal.sees("Plan Ready for Review");
    await shows({ status: "needs_attention", reason: "question" });
    await rings(["needs_attention", "Add the basket"]);
    await terminal.approve("Plan Ready for Review");
    await shows(WORKING);
  });
});
