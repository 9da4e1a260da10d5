import { Duplex, Writable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { TOPICS } from "@agentbeacon/contract";
import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { PIECE_BYTES } from "../../../src/paced-writer.ts";
import { PublishPackets } from "../../../src/providers/mqtt/publish-packets.ts";
import { Subscriber } from "../../../src/providers/mqtt/subscriber.ts";

const CONNACK = Buffer.from([0x20, 2, 0, 0]);
const OVER = { topic: TOPICS.gateway, payload: "live", retain: false };

/** A subscriber whose bytes a real client reads. While `frozen`, the connection takes one write and no more. */
function connect(topics = {}, { frozen = false } = {}) {
  const retained = new Map(Object.entries(topics));
  const wire = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const client = new mqtt.MqttClient(() => wire, { reconnectPeriod: 0 });
  onTestFinished(() => void client.end(true));
  const messages = [];
  client.on("message", (topic, payload, { retain, qos }) =>
    messages.push({ topic, payload: String(payload), retain, qos }),
  );
  wire.push(CONNACK);
  let [isFrozen, pending] = [frozen, () => {}];
  const connection = new Writable({
    write(chunk, _encoding, done) {
      wire.push(chunk);
      if (isFrozen) pending = done;
      else done();
    },
  });
  onTestFinished(() => void connection.destroy());
  const subscriber = new Subscriber(connection, retained, () => OVER.payload);
  return {
    subscriber,
    connection,
    messages,
    subscribe: (filters, qos = 1) => subscriber.subscribe([filters].flat().map((topic) => ({ topic, qos }))),
    publish(topic, payload) {
      if (payload) retained.set(topic, payload);
      else retained.delete(topic);
      subscriber.publish({ topic, payload, retain: true });
    },
    thaw() {
      isFrozen = false;
      pending();
    },
    replayed: () => expect.poll(() => messages.at(-1)).toMatchObject(OVER),
  };
}

const BOARD = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`s/${n}`, "0".padEnd(1000)]));

test.each([
  ["#", ["a", "a/b", "a/b/c", "a//c", "a.b/修", "ab"]],
  ["a/#", ["a", "a/b", "a/b/c", "a//c"]],
  ["a/+", ["a/b"]],
  ["+/+/c", ["a/b/c", "a//c"]],
  ["+", ["a", "ab"]],
  ["a.b/修", ["a.b/修"]],
  ["a./#", []],
  ["(a|ab)*", []],
  ["a\\", []],
])("the filter %s gets %j", async (filter, expected) => {
  const topics = ["a", "a/b", "a/b/c", "a//c", "a.b/修", "ab"];
  const { subscribe, messages, replayed } = connect(Object.fromEntries(topics.map((topic) => [topic, "1"])));
  subscribe([filter, TOPICS.gateway]);
  await replayed();
  expect(messages.slice(0, -1).map(({ topic }) => topic)).toEqual(expected);
});

test("a message comes once, at the highest QoS of the filters that still match it", async () => {
  const { subscribe, subscriber, publish, messages } = connect();
  subscribe("s/+", 0);
  subscribe("s/2", 2);
  subscribe("gone");
  subscriber.unsubscribe(["gone"]);
  for (const topic of ["gone", "s/1", "s/2"]) publish(topic, "1");
  await expect.poll(() => messages.length).toBeGreaterThan(1);
  expect(messages.slice(0, 2)).toMatchObject([
    { topic: "s/1", qos: 0, retain: false },
    { topic: "s/2", qos: 1, retain: false },
  ]);
});

test("payloads of any length arrive whole", async () => {
  const { subscribe, publish, messages, replayed } = connect();
  subscribe("#");
  await replayed();
  const payloads = [0, 122, 123, 16_378, 16_379].map((length) => "x".repeat(length)).concat("修复 🚀");
  for (const payload of payloads) publish("t", payload);
  await expect.poll(() => messages.slice(1).map(({ payload }) => payload)).toEqual(payloads);
});

test("packet ids wrap around, and are never 0", () => {
  const bytes = new PublishPackets().encode(Array(65_536).fill({ topic: "t", payload: "", retain: true, qos: 1 }));
  expect(bytes.subarray(-14).toString("hex")).toBe("3305000174ffff33050001740001");
});

test("a slow subscriber is held one piece, misses no change during its replay, and is told only when that is over", async () => {
  const { subscribe, publish, connection, messages, thaw, replayed } = connect(BOARD, { frozen: true });
  subscribe("#");
  for (let step = 1; step <= 20; step++) {
    await turn();
    for (const topic of ["s/0", "s/499"]) publish(topic, String(step));
  }
  publish("s/400", "");
  publish(TOPICS.gateway, "pulse");
  expect(connection.writableLength).toBeLessThan(1.1 * PIECE_BYTES);
  thaw();
  await replayed();

  const valuesOf = (wanted) => messages.filter(({ topic }) => topic === wanted).map(({ payload }) => payload.trim());
  const steps = Array.from({ length: 20 }, (_, index) => String(index + 1));
  expect([valuesOf("s/0"), valuesOf("s/499"), valuesOf("s/400")]).toEqual([["0", ...steps], [...steps, "20"], [""]]);
  expect(valuesOf(TOPICS.gateway)).toEqual(["live"]);
  expect(messages.filter(({ retain }) => retain)).toHaveLength(499);
});

test("for a subscriber that hangs, state coalesces to the newest and the queue stays bounded", async () => {
  const { subscribe, publish, messages, thaw, replayed } = connect(BOARD, { frozen: true });
  subscribe("#");
  await turn();
  for (let value = 0; value < 50_000; value++) publish(`t${value % 10}`, String(value));
  thaw();
  await replayed();
  const values = messages.filter(({ topic }) => topic.startsWith("t")).map(({ payload }) => Number(payload));
  expect(values.length).toBeLessThan(5500);
  expect(values.slice(-10)).toEqual(Array.from({ length: 10 }, (_, index) => 49_990 + index));
});

test("at a stop, a subscriber in mid-replay gets what is new and then the last word", async () => {
  const { subscribe, subscriber, publish, messages, thaw } = connect(BOARD, { frozen: true });
  subscribe("#");
  await turn();
  publish("s/1", "new");
  const ended = subscriber.end({ topic: TOPICS.gateway, payload: "offline", retain: true });
  thaw();
  await ended;
  await expect.poll(() => messages.slice(-2).map(({ payload }) => payload)).toEqual(["new", "offline"]);
});
