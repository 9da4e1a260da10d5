import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentBin, openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { declares, thinking } from "./support/model.ts";

async function atTheDesk(agent) {
  const connected = await startConnected(agent);
  const terminal = await openAgent(connected.machine, agent);
  if (agent === "claude-code") {
    // In a terminal it takes a prompt before its MCP servers are up.
    await terminal.submit("/mcp");
    await terminal.dismiss("✔ agentbeacon");
  }
  return { ...connected, terminal };
}

/** A build that runs until the test lets it end. No hook fires meanwhile. */
function slowBuild(machine, name, command = `sh build.sh ${name}`) {
  machine.write("shop/build.sh", 'touch "$1.started"\nuntil [ -e "$1.done" ]; do sleep 0.1; done\n');
  return {
    command,
    hasStarted: () => existsSync(join(machine.project, `${name}.started`)),
    end: () => machine.write(`shop/${name}.done`, ""),
  };
}

const askingFor = ({ command }) => ({
  status: "needs_attention",
  reason: "permission",
  message: expect.stringContaining(command),
});

describe.each(["claude-code", "codex"] as const)("the real %s, connected and in a terminal", (agent) => {
  const { shell, dialog } = REAL_AGENTS[agent];

  test("needs attention within a second of a permission dialog, and works again once it is approved", async ({
    annotate,
  }) => {
    const { gateway, machine, terminal, shows, alerts } = await atTheDesk(agent);
    const blockedAt = new Map();
    (await gateway.subscribe("agentbeacon/v1/sessions/#")).client.on("message", (_topic, payload) => {
      const { status, episode } = JSON.parse(payload.toString() || "{}");
      if (status === "needs_attention" && !blockedAt.has(episode)) blockedAt.set(episode, performance.now());
    });
    const builds = [
      slowBuild(machine, "server"),
      // A shell gives way to its last step, so the process that runs is not the command that was shown.
      slowBuild(machine, "client", "touch stamp && sh -c 'sh build.sh client; true'"),
      slowBuild(machine, "manual", "touch stamp && sh ~/shop/build.sh manual"),
    ];
    const result = { status: "completed", message: "All three builds pass." };
    machine.model.script("Build the shop", ...builds.map(({ command }) => shell(command)), declares(result), "Built.");
    await terminal.submit("Build the shop");

    const lags = [];
    for (const [index, build] of builds.entries()) {
      await terminal.sees(dialog);
      const shownAt = performance.now();
      await shows({ agent, ...askingFor(build) });
      await expect.poll(() => blockedAt.size).toBe(index + 1);
      lags.push(Math.round([...blockedAt.values()][index] - shownAt));
      await expect.poll(alerts).toHaveLength(index + 1);
      expect(build.hasStarted()).toBe(false);

      await terminal.approve(dialog);
      await shows({ status: "working" });
      expect(machine.model.toolResults()).toHaveLength(index);
      build.end();
    }
    await annotate(`from the dialog on the screen to the board's subscriber: ${lags.join(", ")} ms`);
    // A busy machine may delay one of them. A design that waits for the agent's reminder would delay all.
    expect(Math.min(...lags)).toBeLessThan(1000);

    await terminal.sees("Built.");
    await shows({ ...result, task: "Build the shop", ended: false });
    await expect.poll(alerts).toEqual(["needs_attention", "needs_attention", "needs_attention", "completed"]);
  });

  test("is interrupted, not completed, when the dialog is refused, and the next prompt recovers", async () => {
    const { machine, terminal, shows, alerts } = await atTheDesk(agent);
    machine.model.script("Build the shop", shell("sh build.sh"));
    await terminal.submit("Build the shop");
    await terminal.sees(dialog);
    const message = expect.stringMatching(/sh build\.sh\nIt says: (?:Build|May I build\?)$/);
    await shows({ status: "needs_attention", reason: "permission", message });
    await expect.poll(alerts).toEqual(["needs_attention"]);
    await terminal.dismiss(dialog);
    await shows({ status: "needs_attention", reason: "interrupted", acknowledged: true });

    machine.model.script("Only explain it", "It builds with make.");
    await terminal.submit("Only explain it");
    await shows({ status: "completed", message: "It builds with make." });
    await expect.poll(alerts).toEqual(["needs_attention", "completed"]);
  });

  test("fails, with the reason, when the model's API refuses", async () => {
    const { machine, terminal, shows } = await atTheDesk(agent);
    machine.model.script("Build the shop", () => Promise.reject("The credit is used up"));
    await terminal.submit("Build the shop");
    await shows({ status: "failed", reason: "error", message: expect.stringContaining("The credit is used up") });
  });

  test("has its tool calls land on the new session after /clear", async () => {
    const { gateway, machine, terminal, shows } = await atTheDesk(agent);
    machine.model.script("Build the shop", declares({ status: "completed", message: "It builds." }), "Built.");
    await terminal.submit("Build the shop");
    await terminal.sees("Built.");
    await shows({ status: "completed", message: "It builds." });
    await terminal.submit("/clear");
    await expect.poll(terminal.screen).not.toContain("Built.");

    machine.model.script("Test the shop", declares({ status: "failed", message: "Two tests fail." }));
    await terminal.submit("Test the shop");
    await expect
      .poll(gateway.sessions)
      .toContainEqual(expect.objectContaining({ status: "failed", task: "Test the shop", message: "Two tests fail." }));
    const first = (await gateway.sessions()).filter(({ task }) => task !== "Test the shop");
    expect(first.filter(({ status }) => status !== "completed")).toEqual([]);
  });

  test("fails for want of a verdict when it is killed in the middle of a turn", async () => {
    const { machine, terminal, shows } = await atTheDesk(agent);
    machine.model.script("Build the shop", thinking().step);
    await terminal.submit("Build the shop");
    await shows({ status: "working" });
    await expect.poll(() => machine.model.requests.some(({ tools }) => tools.length > 0)).toBe(true);
    // The process that runs the turn is the MCP server's parent. Codex's is a daemon, not the one in the terminal.
    const { stdout } = await machine.run(["ps", "-eo", "ppid,args"]);
    await machine.run(["kill", "-KILL", /(\d+) .*\/mcp\.js /.exec(stdout)[1]]);
    await shows({ status: "failed", reason: "no_verdict", ended: true });
  });
});

test("a finished session of the real claude-code leaves the board when the person closes it", async () => {
  const { gateway, terminal, shows, alerts } = await atTheDesk("claude-code");
  await terminal.submit("Build the shop");
  await shows({ status: "completed" });
  await expect.poll(alerts).toEqual(["completed"]);
  await terminal.submit("/exit");
  await expect.poll(gateway.sessions).toEqual([]);
  expect(alerts()).toEqual(["completed"]);
});

test("the real claude-code 2.1.293 gets no Interrupt hook, and a refused dialog is seen in its transcript", async () => {
  const { gateway, machine, shows } = await startConnected("claude-code");
  machine.prefer(agentBin("claude-code", "@anthropic-ai/claude-code@2.1.293"));
  expect(await machine.connect(gateway.url, gateway.token)).toContain("too old for Interrupt");
  const { shell, dialog } = REAL_AGENTS["claude-code"];
  machine.model.script("Build the shop", shell("sh build.sh"));
  const terminal = await openAgent(machine, "claude-code");
  await terminal.submit("Build the shop");
  await terminal.sees(dialog);
  await shows({ status: "needs_attention", reason: "permission" });
  await terminal.dismiss(dialog);
  await shows({ status: "needs_attention", reason: "interrupted", acknowledged: true });
});

test("doctor follows the real codex from untrusted hooks to its first one", async () => {
  const { machine, doctor, shows } = await startConnected("codex");
  expect(await doctor("codex")).toMatchObject({ state: "failed", remedy: expect.stringContaining("trust") });
  const terminal = await openAgent(machine, "codex");
  await expect.poll(() => doctor("codex")).toMatchObject({ detail: expect.stringContaining("no hook has run yet") });
  await terminal.submit("Build the shop");
  await shows({ status: "completed" });
  expect(await doctor("codex")).toMatchObject({ state: "ok", detail: expect.stringContaining("Its last hook ran") });
});

test.each([
  ["gemini", "--prompt-interactive"],
  ["opencode", "--prompt"],
  ["copilot", "--interactive"],
] as const)(
  "the real %s needs attention at a permission dialog, works once it is approved, and completes",
  async (agent, option) => {
    const { machine, shows, alerts } = await startConnected(agent);
    const { shell, dialog } = REAL_AGENTS[agent];
    const build = slowBuild(machine, "server");
    machine.model.script("Build the shop", shell(build.command), "Built.");
    const terminal = await machine.terminal([agent, option, "Build the shop"]);
    if (agent === "copilot") await terminal.approve("Confirm folder trust");
    await terminal.sees(dialog);
    await shows({ agent, ...askingFor(build) });
    await expect.poll(alerts).toEqual(["needs_attention"]);

    await terminal.approve(dialog);
    await shows({ status: "working" });
    build.end();
    await shows({ status: "completed", message: "Built.", ended: false });
    await expect.poll(alerts).toEqual(["needs_attention", "completed"]);
  },
);
