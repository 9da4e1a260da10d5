import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PNG } from "pngjs";
import { expect, onTestFinished, test } from "vitest";
import { startMosquitto } from "../../gateway/test/providers/mqtt/upstream/mosquitto.ts";
import { cli, scratchFolder } from "../../test/support/cli.ts";
import { freePort } from "../../test/support/free-port.ts";
import { startGateway } from "../../test/support/gateway.ts";
import { buildSimulator } from "../scripts/build.ts";
import { ROOT } from "../scripts/scenes.ts";

const SIMULATOR = buildSimulator();

function amberShare(path) {
  const { data, width, height } = PNG.sync.read(readFileSync(path));
  let amber = 0;
  for (let at = 0; at < data.length; at += 4) {
    if (data[at] > 230 && Math.abs(data[at + 1] - 176) < 20 && data[at + 2] < 60) amber++;
  }
  return amber / (width * height);
}

function startDisplay(url, board = "cyd") {
  const child = spawn(SIMULATOR, ["--headless", "--board", board, "--mqtt", url], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const picture = join(scratchFolder(), "screen.png");
  const say = async (command) => {
    child.stdin.write(`${command}\n`);
    return JSON.parse((await answers.next()).value);
  };
  return {
    say,
    shows: (expected) => expect.poll(() => say("status")).toMatchObject(expected),
    amber: () => say(`screenshot ${picture}`).then(() => amberShare(picture)),
  };
}

test("a report to the gateway turns a viewer's display amber, and its button acknowledges the session", async () => {
  const gateway = await startGateway();
  const added = await cli(["token", "add", "desk", "--viewer", "--json"], { env: gateway.env });
  const display = startDisplay(`mqtt://desk:${JSON.parse(added.stdout).token}@127.0.0.1:${gateway.mqttPort}`);
  await display.shows({ screen: "idle" });
  expect(await display.amber()).toBe(0);

  const report = { agent: "Claude Code", sessionId: "é/1", project: "Магазин", message: 'Run "db:migrate"?' };
  await gateway.report({ ...report, task: "修复总价", status: "needs_attention" });
  const { project, message } = report;
  await display.shows({ screen: "card", sessions: [{ title: "修复总价", project, message }] });
  expect(await display.amber()).toBeGreaterThan(1 / 3);

  await display.say("press");
  await expect.poll(() => gateway.sessions()).toMatchObject([{ acknowledged: true }]);
  await display.shows({ screen: "list", skipped: 0 });
  expect(await display.amber()).toBe(0);

  await cli(["token", "revoke", "desk"], { env: gateway.env });
  await display.shows({ screen: "refused" });
});

test("the longest report that the gateway takes still gets its card, and can be acknowledged", async () => {
  const gateway = await startGateway();
  const display = startDisplay(gateway.mqttUrl, "t-display");
  const long = (text) => text.repeat(40);
  const names = { agent: long('"Ж'), sessionId: long("🚀\\"), project: long("Ω"), task: long("é\u0001") };
  await gateway.report({ ...names, status: "needs_attention", message: "Да. ".repeat(1000) });
  await display.shows({ screen: "card", skipped: 0, sessions: [{ message: expect.stringMatching(/^Да\. .*…$/) }] });
  await display.say("press");
  await expect.poll(() => gateway.sessions()).toMatchObject([{ acknowledged: true }]);
});

test("the question at the end of an agent's long last message is what the card shows", async () => {
  const gateway = await startGateway();
  const display = startDisplay(gateway.mqttUrl);
  const message = `${"The refund code is in two modules, and both are in use by the checkout. ".repeat(40)}Which one should I keep?`;
  const turn = { session_id: "s1", cwd: scratchFolder(), hook_event_name: "Stop", last_assistant_message: message };
  await gateway.cli(["hook", "claude-code"], { input: JSON.stringify(turn) });
  await display.shows({
    screen: "card",
    sessions: [{ message: expect.stringMatching(/^.{0,50}… Which one should I keep\?$/) }],
  });
});

test("on the user's own Mosquitto it shows a question, acknowledges it, and greys when the gateway is killed", async () => {
  const broker = await startMosquitto({ onTestFinished });
  const display = startDisplay(broker.url);
  // Start the display first. On this broker it must wait for a live heartbeat, and the gateway sends one as it starts.
  await display.shows({ screen: "connecting", connected: true });
  const gateway = await startGateway({ MQTT_UPSTREAM: broker.url, MQTT_UPSTREAM_COMMANDS: "on" });
  await gateway.report({ status: "needs_attention", project: "shop" });
  await display.shows({ screen: "card", sessions: [{ project: "shop" }] });
  await display.say("press");
  await display.shows({ screen: "list" });
  await gateway.stop("SIGKILL");
  await display.shows({ screen: "silent" });
});

test("a gateway that stops greys the display, which catches up when it is back", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "needs_attention", project: "shop" });
  const display = startDisplay(gateway.mqttUrl);
  await display.shows({ screen: "card" });
  await gateway.stop();
  await display.shows({ screen: "silent" });

  // Restart the gateway on another MQTT port, so that the session changes while the display is disconnected.
  await gateway.start({ MQTT_PORT: await freePort() });
  await gateway.report({ status: "completed", project: "shop" });
  await gateway.stop();
  await gateway.start();
  await display.shows({ screen: "list", sessions: [{ status: "completed" }] });
});

test("of 500 sessions it shows the questions, and those that had no room once the first are answered", async () => {
  const gateway = await startGateway({ NOTIFY_NEEDS_ATTENTION: "false" });
  const report = (status, number) => gateway.report({ status, sessionId: number, project: `p${number}` });
  for (let first = 100; first < 550; first += 50) {
    await Promise.all(Array.from({ length: 50 }, (_, index) => report("working", first + index)));
  }
  for (let number = 0; number < 50; number++) await report("needs_attention", number);
  const display = startDisplay(gateway.mqttUrl);
  await display.shows({ screen: "card", more: 49, skipped: 0, sessions: [{ project: "p0" }] });

  await Promise.all(Array.from({ length: 45 }, (_, number) => report("working", number)));
  await display.shows({ screen: "card", more: 4, sessions: [{ project: "p45" }] });
});

test("`npm run sim -- --screenshot` writes the screen once the sessions have arrived, and exits", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "needs_attention" });
  const folder = scratchFolder();
  const args = [
    "firmware/scripts/sim.ts",
    "--board",
    "c6-lcd-147",
    "--mqtt",
    gateway.mqttUrl,
    "--screenshot",
    "a b.png",
  ];
  const env = { ...process.env, INIT_CWD: folder };
  const child = spawn(process.execPath, ["--import", "tsx", ...args], { cwd: ROOT, env, stdio: "ignore" });
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(amberShare(join(folder, "a b.png"))).toBeGreaterThan(1 / 3);
});

test("a mistake on the command line is named, and the token is never repeated", async () => {
  const gateway = await startGateway();
  const at = (port) => `mqtt://MB16:not-the-token@127.0.0.1:${port}`;
  const mistakes = [
    [["--mqtt", at(gateway.mqttPort)], /refused the token/],
    [["--mqtt", at(await freePort())], /cannot be reached/],
    [["--mqtt", at(70000)], /port/],
    [["--mqtt", "http://MB16:not-the-token@127.0.0.1"], /must look like mqtt:/],
    [[at(1)], /no option before it/],
    [["--board", "cyd2"], /Choose from cyd, cyd-2usb/],
  ];
  const screenshot = ["--screenshot", join(scratchFolder(), "screen.png")];
  for (const [args, advice] of mistakes) {
    const { status, stderr } = spawnSync(SIMULATOR, [...screenshot, ...args], { encoding: "utf8" });
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(advice) });
    expect(stderr).not.toContain("not-the-token");
  }
});
