import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../../../../../test/support/gateway.ts";
import { startMosquitto } from "./mosquitto.ts";

async function holdsTheBoard(broker, gateway) {
  const board = Object.fromEntries((await gateway.sessions()).map((session) => [sessionTopic(session.key), session]));
  const mirrored = async () => {
    const topics = await broker.retained();
    const sessions = Object.entries(topics).filter(([topic]) => topic.startsWith(TOPICS.sessionPrefix));
    return { online: topics[TOPICS.gateway]?.online, board: Object.fromEntries(sessions) };
  };
  await expect.poll(mirrored, { interval: 100 }).toEqual({ online: true, board });
}

test("a Mosquitto that is stopped and started during a burst of reports ends with exactly the board", async () => {
  const broker = await startMosquitto({ onTestFinished });
  const gateway = await startGateway({ MQTT_UPSTREAM: broker.url, KEEP_COMPLETED: "1s" });
  const burst = (status, from, to) =>
    Promise.all(Array.from({ length: to - from }, (_, n) => gateway.report({ status, sessionId: `s${from + n}` })));
  await burst("working", 0, 40);
  await holdsTheBoard(broker, gateway);

  await Promise.all([burst("failed", 20, 60), broker.stop()]);
  await burst("completed", 0, 30);
  await expect.poll(gateway.sessions, { interval: 100 }).toHaveLength(30);
  await Promise.all([broker.start(), burst("needs_attention", 50, 90)]);
  await holdsTheBoard(broker, gateway);
  expect(gateway.process.stderr.match(/"warn".*broker at/g)).toHaveLength(1);
});

test("Home Assistant's entities go unavailable when the gateway is killed, and its button works once it is back", async () => {
  const broker = await startMosquitto({ onTestFinished });
  const gateway = await startGateway({ MQTT_UPSTREAM: broker.url, MQTT_UPSTREAM_COMMANDS: "on" });
  await gateway.report({ status: "needs_attention" });
  await holdsTheBoard(broker, gateway);
  const { availability, components } = (await broker.retained())["homeassistant/device/agentbeacon/config"];

  await gateway.stop("SIGKILL");
  await expect.poll(async () => (await broker.retained())[availability[0].topic].online).toBe(false);
  await gateway.start();
  await holdsTheBoard(broker, gateway);
  await broker.publish(components.acknowledge.command_topic, components.acknowledge.payload_press);
  await expect.poll(gateway.sessions).toMatchObject([{ acknowledged: true }]);
  await expect.poll(async () => (await broker.retained())[components.status.state_topic].status).toBe("idle");
});
