import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { sessionSchema, TOPICS } from "@agentbeacon/contract";
import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { startGateway, TOKENS } from "../../../../test/support/gateway.ts";
import { createWorld } from "../../../../test/support/world.ts";
import { createLog } from "../../../src/log.ts";
import { Broker } from "../../../src/providers/mqtt/broker.ts";

const TOPIC = "agentbeacon/v1/sessions/MB16/unknown/default";

function mosquittoSub({ mqttPort, token }, topic) {
  const flags = [
    "-h",
    "127.0.0.1",
    "-p",
    mqttPort,
    "-u",
    "MB16",
    "-P",
    token,
    "-t",
    topic,
    "-C",
    1,
    "-W",
    20,
    "--retained-only",
  ];
  return JSON.parse(execFileSync("mosquitto_sub", flags.map(String), { encoding: "utf8" }));
}

test("mosquitto_sub, connecting afterwards, gets the retained session, also after a restart", async () => {
  const gateway = await startGateway();
  const { session } = await gateway.report({ status: "completed", message: "Done" });
  await expect.poll(() => gateway.history({ type: "alert" })).toHaveLength(2);
  expect(mosquittoSub(gateway, TOPICS.sessions)).toEqual(session);
  await gateway.stop("SIGKILL");
  await gateway.start();
  expect(mosquittoSub(gateway, TOPICS.sessions)).toEqual(session);
  expect(mosquittoSub(gateway, TOPICS.summary)).toMatchObject({ status: "completed", counts: { completed: 1 } });
  expect(gateway.webhook.requests).toHaveLength(1);
});

test("a subscriber that reconnects after a completed gets the state again, and nobody a second alert", async () => {
  const world = createWorld();
  const access = { identify: () => ({ name: "desk", rights: ["view"] }), on: () => () => {} };
  const settings = { host: "127.0.0.1", mqttPort: 0, tls: null };
  const broker = new Broker({ feed: world.engine, access, settings, log: createLog({ level: "error" }) });
  await broker.start();
  onTestFinished(() => broker.stop());
  async function visit(meanwhile) {
    const options = { username: "desk", password: "any", clientId: "desk", clean: false };
    const client = await mqtt.connectAsync(`mqtt://127.0.0.1:${broker.port}`, options);
    const topics = [];
    client.on("message", (topic, _, { retain }) => topics.push(retain ? `retained ${topic}` : topic));
    await client.subscribeAsync("#", { qos: 1 });
    await expect.poll(() => topics).toContain(TOPICS.gateway);
    await meanwhile?.(topics);
    await client.endAsync();
    return topics;
  }

  await visit(async (topics) => {
    await world.report({ status: "completed" });
    await expect.poll(() => topics).toContain(TOPICS.alerts);
  });
  const again = await visit();
  expect(again).toContain(`retained ${TOPIC}`);
  expect(again.filter((topic) => topic.endsWith(TOPICS.alerts))).toEqual([]);
  expect(world.alerts).toHaveLength(1);
});

test("a subscriber gets the retained topics, then a live sign of life, alerts, and word of a clean stop", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "working" });
  const { messages, latest } = await gateway.subscribe();
  await expect
    .poll(() => messages.findLast(({ topic }) => topic === TOPICS.gateway))
    .toMatchObject({ retain: false, payload: { v: 1, online: true, quiet: false } });
  expect(
    messages
      .filter(({ retain }) => retain)
      .map(({ topic }) => topic)
      .sort(),
  ).toEqual([TOPICS.gateway, TOPIC, TOPICS.summary]);
  await gateway.report({ status: "failed" });
  await expect.poll(() => latest.get(TOPICS.alerts)?.type).toBe("failed");
  expect(await gateway.stop()).toMatchObject({ code: 0 });
  await expect.poll(() => latest.get(TOPICS.gateway).online).toBe(false);
});

test("a command acknowledges, a broken one does no harm, and a session that leaves clears its topic", async () => {
  const gateway = await startGateway({ KEEP_ACKNOWLEDGED: "0.2" });
  const { session } = await gateway.report({ status: "needs_attention" });
  const { client, latest, messages } = await gateway.subscribe();
  for (const broken of ["{", "{}", '{"key":"a:b:c"}']) await client.publishAsync(TOPICS.ack, broken, { qos: 1 });
  await client.publishAsync(TOPICS.ack, JSON.stringify({ key: session.key, episode: session.episode }), {
    qos: 1,
    retain: true,
  });
  await expect.poll(() => latest.get(TOPIC)).toBeNull();
  expect(messages.filter(({ topic }) => topic === TOPIC).map(({ payload }) => payload?.acknowledged)).toEqual([
    false,
    true,
    undefined,
  ]);

  const later = await gateway.subscribe();
  await expect.poll(() => later.messages.at(-1)?.retain).toBe(false);
  expect([...later.latest.keys()].sort()).toEqual([TOPICS.gateway, TOPICS.summary]);
});

test("the longest session still fits 1,024 bytes, in whole characters", async () => {
  const gateway = await startGateway();
  const { messages } = await gateway.subscribe(TOPICS.sessions);
  for (const unit of ["修复 🚀\n", '"\\']) {
    const long = unit.repeat(150);
    const texts = { agent: long, sessionId: long, project: long, branch: long, task: long, message: long.repeat(7) };
    await gateway.report({ status: "waiting", ...texts, wait: { id: long, next: long } });
  }
  await expect.poll(() => messages).toHaveLength(2);
  for (const { payload, bytes } of messages) {
    expect(bytes).toBeLessThanOrEqual(1024);
    expect(sessionSchema.parse(payload).message).toMatch(/^(修复 🚀|"\\).*…$/su);
    expect(JSON.stringify(payload)).not.toMatch(/\\ud|\ufffd/);
  }
});

test("a client needs its token's name and its token, and cannot take over another's client id", async () => {
  const gateway = await startGateway();
  const { client } = await gateway.subscribe("#", { clientId: "desk" });
  const refused = (options) =>
    gateway.subscribe("#", options).then(
      () => "let in",
      ({ code }) => code,
    );
  expect(await refused({ password: "wrong" })).toBe(4);
  expect(await refused({ password: TOKENS.Studio })).toBe(4);
  expect(await refused({ username: undefined, password: undefined })).toBe(5);
  expect(await refused({ username: "Studio", password: TOKENS.Studio, clientId: "desk" })).toBe(2);
  expect(client.connected).toBe(true);
  // A display that comes back after a power cut replaces its own old connection.
  expect(await refused({ clientId: "desk" })).toBe("let in");
  await expect.poll(() => client.connected).toBe(false);
});

test("nobody can forge or clear a session, by publishing or by a will", async () => {
  const gateway = await startGateway();
  const { session } = await gateway.report({ status: "needs_attention" });
  const witness = await gateway.subscribe(TOPICS.sessions);
  for (const payload of ["", JSON.stringify({ ...session, status: "completed" })]) {
    const { client } = await gateway.subscribe(TOPICS.summary, { will: { topic: TOPIC, payload, retain: true } });
    client.publish(TOPIC, payload, { retain: true });
    await expect.poll(() => client.connected).toBe(false);
  }
  expect(mosquittoSub(gateway, TOPIC)).toEqual(session);
  await gateway.report({ status: "working" });
  await expect
    .poll(() => witness.messages.map(({ payload }) => payload.status))
    .toEqual(["needs_attention", "working"]);
});

test("a packet over 16 KiB ends its connection at the header, and the log names the limit", async () => {
  const gateway = await startGateway();
  const socket = connect(gateway.mqttPort, "127.0.0.1").resume();
  socket.write(Buffer.from([0x10, 0xff, 0xff, 0xff, 0x7f]));
  await once(socket, "close");
  await expect.poll(() => gateway.process.stderr).toContain("over the limit of 16 KiB");

  const { client } = await gateway.subscribe();
  await client.publishAsync(TOPICS.ack, `{"all":true}${" ".repeat(16_000)}`, { qos: 1 });
  client.publish(TOPICS.ack, " ".repeat(16_400));
  await expect.poll(() => client.connected).toBe(false);
});

test("the same topics come over a WebSocket on the HTTP port, behind the same tokens", async () => {
  const gateway = await startGateway();
  const { session } = await gateway.report({ status: "failed" });
  const open = (password) =>
    mqtt.connectAsync(
      `ws://127.0.0.1:${gateway.httpPort}/mqtt`,
      { username: "MB16", password, reconnectPeriod: 0 },
      false,
    );
  await expect(open("wrong")).rejects.toMatchObject({ code: 4 });
  const client = await open(gateway.token);
  const [, payload] = await once(client.subscribe(TOPICS.sessions), "message");
  expect(JSON.parse(payload)).toEqual(session);
  await client.endAsync();
});
