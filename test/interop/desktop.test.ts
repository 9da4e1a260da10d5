import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { killCouriers, workstation } from "../../tools/reporter/test/support/workstation.ts";
import { COMMAND, scratchFolder } from "../support/cli.ts";
import { startGateway, TOKENS } from "../support/gateway.ts";
import { openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startDesktop } from "./support/desktop.ts";
import { startMachine } from "./support/machine.ts";

const AT_THE_DESK = { HOLD: "1s", DESK_WINDOW: "2m" };
const AGENT = join(import.meta.dirname, "../../tools/reporter/test/support/codex.mjs");
const bash = (command) => ({ tool_name: "Bash", tool_input: { command } });

async function startDesk(gateway, name, options = {}) {
  const desktop = await startDesktop(options);
  const variables = { ...desktop.env, PATH: "/usr/bin:/bin" };
  return { ...desktop, machine: workstation({ url: gateway.url, token: TOKENS[name] }, variables) };
}

test("the real Claude Code's dialog on a server shows on a laptop with no session, until it is answered", async () => {
  const gateway = await startGateway(AT_THE_DESK);
  const laptop = await startDesk(gateway, "MB16");
  writeFileSync(join(laptop.machine.home, ".env"), "AGENTBEACON_DESKTOP_NOTIFICATIONS=always\n");
  expect((await laptop.machine.run(["doctor", "--no-test-alert"])).stdout).toMatch(/ok +desktop/);

  const server = await startMachine("claude-code");
  onTestFinished(server.stop);
  await server.connect(gateway.url, TOKENS.Studio);
  const terminal = await openAgent(server, "claude-code");
  const { shell, dialog } = REAL_AGENTS["claude-code"];
  server.model.script("Build the shop", shell("touch stamp && sleep 600"), "Built.");
  laptop.keepTyping();
  await terminal.submit("Build the shop");
  await laptop.shows(1);
  await expect.poll(laptop.raised).toEqual([expect.stringMatching(/needs you · shop .* on Studio\nBash: touch stamp/)]);
  await terminal.approve(dialog);
  await laptop.shows(0);
  expect([laptop.raised().length, gateway.webhook.alerts, laptop.machine.log()]).toEqual([1, [], ""]);
});

test("a question follows the keyboard, outlasts the gateway, dies with its courier, and stays dismissed", async () => {
  const gateway = await startGateway(AT_THE_DESK);
  const [laptop, studio] = await Promise.all([startDesk(gateway, "MB16"), startDesk(gateway, "Studio")]);
  const [here, there] = [laptop.machine.startAgent({ terminal: true }), studio.machine.startAgent({ terminal: true })];
  await here.hook("UserPromptSubmit", { prompt: "Write the manual" });
  await there.hook("UserPromptSubmit", { prompt: "-u <b>Fix</b> $(id) & für 日本" });
  let stopTyping = laptop.keepTyping();
  await there.hook("PermissionRequest", bash("echo '<i>\\n</i>' && ls"));
  await expect.poll(laptop.raised).toHaveLength(1);
  const [title, , command] = laptop.raised()[0].split("\n");
  expect([title, command]).toEqual([
    "<b>-u &lt;b&gt;Fix&lt;/b&gt; $(id) &amp; für 日本</b>",
    "Bash: echo '&lt;i&gt;\\n&lt;/i&gt;' &amp;&amp; ls",
  ]);
  await here.hook("PermissionRequest", bash("make manual"));
  await laptop.shows(2);
  await studio.shows(0);

  await gateway.stop();
  await here.hook("PostToolUse", bash("make manual"));
  await gateway.start();
  await laptop.shows(1);
  expect(laptop.raised()).toHaveLength(2);

  killCouriers(laptop.machine.home);
  await laptop.shows(0);
  await here.hook("UserPromptSubmit", { prompt: "Go on" });
  await laptop.shows(1);

  /** A prompt tells of the move at once. The keyboard alone would take until the next heartbeat. */
  async function moveTo(desk, agent, hasMoved) {
    stopTyping();
    stopTyping = desk.keepTyping();
    const prompt = () => agent.hook("UserPromptSubmit", { session_id: "s2", prompt: "Look at the logs" });
    await expect.poll(() => prompt().then(hasMoved), { interval: 500 }).toBe(true);
  }
  await laptop.dismiss();
  await laptop.shows(0);
  await moveTo(studio, there, async () => (await studio.count()) === 1);
  await moveTo(laptop, here, async () => (await studio.count()) === 0);
  await here.hook("PermissionRequest", bash("make index"));
  await expect.poll(() => laptop.raised().slice(3)).toEqual([expect.stringContaining("make index")]);
});

test("the pane that the person types in raises nothing, and a click goes to another", async () => {
  const gateway = await startGateway(AT_THE_DESK);
  const { machine, ...desk } = await startDesk(gateway, "MB16");
  const server = ["-f", "/dev/null", "-S", join(scratchFolder(), "tmux")];
  const tmux = (...words) => desk.run("tmux", ...server, ...words);
  const agent = ["env", `AGENTBEACON_HOME=${machine.home}`, process.execPath, AGENT];
  await tmux("new-session", "-d", "-n", "back", ...agent, ";", "new-window", "-n", "front", ...agent);
  onTestFinished(() => tmux("kill-server").then(() => {}));
  desk.start("xterm", "-geometry", "130x26+0+130", "-e", "tmux", ...server, "attach");
  await expect.poll(() => tmux("list-clients")).not.toBe("");
  await desk.run("xdotool", "mousemove", "400", "300");
  const stopTyping = desk.keepTyping();

  async function hook(pane, hook_event_name, fields, status) {
    const input = JSON.stringify({ session_id: pane, cwd: "/home/dev/shop", hook_event_name, ...fields });
    const command = `'${process.execPath}' '${COMMAND}' hook codex; true`;
    await tmux("send-keys", "-t", pane, "C-u", JSON.stringify({ command, input }), "Enter");
    await expect.poll(gateway.sessions).toContainEqual(expect.objectContaining({ sessionId: pane, status }));
  }
  for (const pane of ["front", "back"])
    await hook(pane, "UserPromptSubmit", { prompt: `Paint the ${pane}` }, "working");
  await hook("front", "PermissionRequest", bash("make"), "needs_attention");
  await hook("back", "PermissionRequest", bash("make"), "needs_attention");
  await expect.poll(desk.raised).toEqual([expect.stringContaining("Paint the back")]);
  stopTyping();

  // dunst counts a notification before it has drawn it, so a first click may miss.
  await desk.shows(1);
  await expect.poll(() => desk.click().then(desk.count), { interval: 500 }).toBe(0);
  await expect.poll(() => tmux("display-message", "-p", "#W")).toBe("back");
  expect([desk.raised().length, machine.log()]).toEqual([1, ""]);
});

test("a desktop with no notification daemon gets one line in the log, and one from doctor", async () => {
  const gateway = await startGateway(AT_THE_DESK);
  const { machine } = await startDesk(gateway, "MB16", { daemon: false });
  const agent = machine.startAgent({ terminal: true });
  await agent.hook("UserPromptSubmit", { prompt: "Fix the checkout" });
  await agent.hook("PermissionRequest", bash("make"));
  await expect.poll(machine.log).toMatch(/^.* notify-send says: .*Notifications was not provided.*\n$/);
  expect((await machine.run(["doctor"])).stdout).toMatch(/warning +desktop +notify-send failed.*\n.*daemon/);
});
