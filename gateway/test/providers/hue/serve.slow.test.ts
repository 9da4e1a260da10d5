import { setTimeout as sleep } from "node:timers/promises";
import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { expect, onTestFinished, test } from "vitest";
import { startCli } from "../../../../test/support/cli.ts";
import { startGateway, TOKENS } from "../../../../test/support/gateway.ts";
import { startMosquitto } from "../mqtt/upstream/mosquitto.ts";
import { ScriptedFeed } from "../scripted-feed.ts";
import { pairedHome, shows } from "./paired-home.ts";

test("a running gateway picks a choice up, lends the lamp to hue test, and gives it back when it stops", async () => {
  const { desk, home, hue } = await pairedHome({ chosen: false });
  const before = structuredClone(desk);
  const gateway = await startGateway({}, { home });
  await gateway.report({ status: "failed" });
  await hue("use", "Desk");
  await shows(desk, "red");
  expect((await hue("test", "--each", "0")).code).toBe(0);
  await shows(desk, "red");

  const second = await hue("run", "--mqtt", gateway.mqttUrl);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("already drives the lights") });
  expect((await gateway.stop()).code).toBe(0);
  expect(desk).toEqual(before);
});

test("a lamp that was signalling when the gateway was killed still goes back exactly", async () => {
  const { bridge, desk, home } = await pairedHome();
  const before = structuredClone(desk);
  const gateway = await startGateway({}, { home });
  const { session } = await gateway.report({ status: "needs_attention" });
  await shows(desk, "amber");
  await gateway.stop("SIGKILL");
  await gateway.start();
  await gateway.report({ status: "failed", sessionId: "other" });
  await gateway.call(`/api/v1/sessions/${session.key}/ack`, { body: {} });
  await shows(desk, "red");
  await gateway.call("/api/v1/sessions/MB16:unknown:other/ack", { body: {} });
  await expect.poll(() => desk).toEqual(before);
  expect(bridge.overruns).toBe(0);
});

test("an absent bridge shows in doctor and once in the log, while alerts go on", async () => {
  const { bridge, desk, home } = await pairedHome();
  await bridge.stop();
  const gateway = await startGateway({}, { home });
  await gateway.report({ status: "failed" });
  await expect.poll(() => gateway.webhook.alerts).toHaveLength(1);
  const { code, stdout } = await gateway.cli(["doctor", "--json", "--no-test-alert"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).checks).toContainEqual({
    name: "hue",
    state: "failed",
    detail: expect.stringContaining("Cannot reach the Hue bridge"),
    remedy: expect.stringContaining("power"),
  });
  await bridge.start();
  await shows(desk, "red");
  expect(gateway.process.stderr.match(/"warn".*Hue/g)).toHaveLength(1);
});

test("hue run follows a gateway over WebSocket, and gives the lamp back when either of them goes", async () => {
  const { desk, env } = await pairedHome();
  const before = structuredClone(desk);
  const gateway = await startGateway();
  await gateway.report({ status: "needs_attention" });
  const running = startCli(["hue", "run", "--mqtt", `ws://MB16@127.0.0.1:${gateway.httpPort}/mqtt`], {
    env: { ...env, AGENTBEACON_HUE_MQTT_PASSWORD: TOKENS.MB16 },
  });
  await shows(desk, "amber");
  await gateway.stop("SIGKILL");
  await expect.poll(() => desk).toEqual(before);
  await gateway.start();
  await shows(desk, "amber");
  running.child.kill("SIGTERM");
  const { code, stdout, stderr } = await running.ended;
  expect([code, desk]).toEqual([0, before]);
  expect(stdout + stderr).not.toContain(TOKENS.MB16);
});

test("hue run stays dark for what a dead gateway left on the user's broker, until something live follows", async () => {
  const { bridge, desk, env } = await pairedHome();
  const [broker, feed] = [await startMosquitto({ onTestFinished }), new ScriptedFeed()];
  const retain = (session) => broker.publish(sessionTopic(session.key), JSON.stringify(session), "-r");
  await retain(feed.set("old", "failed"));
  await broker.publish(TOPICS.gateway, JSON.stringify(feed.pulse()), "-r");
  const running = startCli(["hue", "run", "--mqtt", broker.url], { env });
  await expect.poll(() => running.stderr).toContain("Connected to the broker");
  await expect.poll(() => bridge.requests.join()).toContain(desk.id);
  await sleep(300);
  expect(bridge.commands).toEqual([]);
  await retain(feed.set("new", "working"));
  await shows(desk, "red");
});
