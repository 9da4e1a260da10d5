import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startMosquitto } from "../../gateway/test/providers/mqtt/upstream/mosquitto.ts";
import { scratchFolder } from "../support/cli.ts";
import { startGateway, TOKENS } from "../support/gateway.ts";
import { cached } from "./support/cache.ts";
import { condaBin } from "./support/conda.ts";

const NODE_RED = "node-red@5.0.7";
const PAGE = readFileSync("docs/home-automation.md", "utf8");

function startPeer(program, args, home) {
  const child = spawn(program, args, { env: { HOME: home, PATH: "/usr/bin:/bin" } });
  const peer = { said: "" };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (peer.said += text));
  onTestFinished(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  });
  return peer;
}

/** With no editor, so that it listens on no port and asks the internet for nothing. */
function startNodeRed(flow) {
  const folder = cached(`npm-${NODE_RED}`, (prefix) => [
    "npm",
    "install",
    "--prefix",
    prefix,
    "--no-audit",
    "--ignore-scripts",
    NODE_RED,
  ]);
  const home = scratchFolder();
  const settings = {
    httpAdminRoot: false,
    httpNodeRoot: false,
    credentialSecret: false,
    telemetry: { enabled: false },
    flowFile: "flow.json",
  };
  writeFileSync(join(home, "settings.js"), `module.exports = ${JSON.stringify(settings)};`);
  writeFileSync(join(home, "flow.json"), JSON.stringify(flow));
  const red = join(folder, "node_modules/node-red/red.js");
  return startPeer(join(condaBin("nodejs=24"), "node"), [red, "--userDir", home], home);
}

test("the documented flow runs in Node-RED: the lamp, the speaker and the button", async () => {
  const broker = await startMosquitto({ onTestFinished });
  const gateway = await startGateway({ MQTT_UPSTREAM: broker.url, MQTT_UPSTREAM_COMMANDS: "on" });
  const { heard } = await broker.listen("study/#");
  const last = (topic) => heard.findLast((message) => message.topic === topic)?.payload;
  const flow = JSON.parse(/```json\n(.*?)```/s.exec(PAGE)[1]);
  flow.find(({ type }) => type === "mqtt-broker").port = broker.port;
  const nodeRed = startNodeRed(flow);
  await expect.poll(() => last("study/lamp/set") ?? nodeRed.said).toBe("OFF");

  await gateway.report({ status: "needs_attention", agent: "codex", project: "修复 🚀" });
  await expect.poll(() => last("study/lamp/set")).toBe("ON");
  await expect.poll(() => last("study/speaker/say")).toBe("codex needs you · 修复 🚀 on MB16");
  await broker.publish("study/button", "pressed");
  await expect.poll(gateway.sessions).toMatchObject([{ acknowledged: true }]);
  await expect.poll(() => last("study/lamp/set")).toBe("OFF");
  expect(nodeRed.said).not.toContain("[error]");
});

test("the documented mosquitto_sub line shows the board", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "working", agent: "codex", sessionId: "s1" });
  const own = { "pi.local": "127.0.0.1", 1883: `${gateway.mqttPort}`, house: "MB16", TOKEN: TOKENS.MB16 };
  const [program, ...args] = /^mosquitto_sub .*/m
    .exec(PAGE)[0]
    .split(" ")
    .map((word) => own[word] ?? word.replaceAll("'", ""));
  const subscriber = startPeer(program, args, scratchFolder());
  await expect.poll(() => subscriber.said).toMatch(/^agentbeacon\/v1\/sessions\/MB16\/codex\/s1 .*"working"/m);
});
