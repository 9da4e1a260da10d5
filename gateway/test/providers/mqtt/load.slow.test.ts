import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";
import { PublishQueue } from "../../../src/providers/mqtt/publish-queue.ts";

const SESSIONS = 16;
const STEPS = 120;
const sessionsIn = (latest) =>
  Object.fromEntries([...latest].filter(([topic]) => topic.startsWith(TOPICS.sessionPrefix)));
const stepsOf = ({ messages }, session) =>
  messages
    .filter(({ payload }) => payload?.sessionId === String(session))
    .map(({ payload }) => Number.parseInt(payload.message, 10));

test("a # subscriber misses nothing and ends on the newest values, while others join, command and freeze", async () => {
  const gateway = await startGateway();
  const steady = await gateway.subscribe("#");
  const commander = await gateway.subscribe(TOPICS.summary);
  // Overlapping filters and no reading fill this one's socket.
  const frozen = await gateway.subscribe(["#", "agentbeacon/#", TOPICS.sessions]);
  frozen.client.stream.unpipe().pause();
  const joiners = [];

  await Promise.all(
    Array.from({ length: SESSIONS }, async (_, sessionId) => {
      for (let step = 0; step < STEPS; step++) {
        await gateway.report({
          status: step % 2 ? "failed" : "working",
          sessionId,
          message: `${step} ${"🚀".repeat(990)}`,
        });
        commander.client.publish(TOPICS.ack, JSON.stringify({ all: true, upTo: 0 }), { qos: step % 2 });
        if (step === 7 * sessionId) joiners.push(gateway.subscribe(sessionId % 2 ? "#" : "agentbeacon/v1/+/#"));
      }
    }),
  );

  const board = Object.fromEntries(
    (await gateway.sessions()).map(({ key, episode }) => [sessionTopic(key), { episode }]),
  );
  const everyStep = Array.from({ length: STEPS }, (_, step) => step);
  for (const subscriber of [steady, ...(await Promise.all(joiners))]) {
    await expect.poll(() => sessionsIn(subscriber.latest)).toMatchObject(board);
    await expect
      .poll(() => subscriber.latest.get(TOPICS.summary).counts)
      .toMatchObject({ failed: SESSIONS, working: 0 });
    for (let session = 0; session < SESSIONS; session++) {
      // One that joins may get the newest value both live and retained, but never an older one after it.
      const steps = stepsOf(subscriber, session);
      expect(steps).toEqual(steps.toSorted((a, b) => a - b));
      expect([...new Set(steps)]).toEqual(everyStep.slice(steps[0]));
    }
  }
  for (let session = 0; session < SESSIONS; session++) expect(stepsOf(steady, session)).toEqual(everyStep);
  expect(steady.messages.filter(({ topic }) => topic === TOPICS.alerts)).toHaveLength((SESSIONS * STEPS) / 2);
  expect(gateway.process.stderr).toContain("drain timeout");
});

test("behind a subscriber that hangs, state coalesces to the newest and the queue stays bounded", async () => {
  const sent = [];
  let release = () => {};
  const hang = new Promise((resolve) => {
    release = resolve;
  });
  const queue = new PublishQueue(async (publication) => {
    await hang;
    sent.push(publication);
  });
  for (let value = 0; value < 50_000; value++)
    queue.push({ topic: `t${value % 10}`, payload: String(value), retain: true });
  release();
  await queue.drained();
  expect(sent.length).toBeLessThan(5000);
  expect(sent.slice(-10).map(({ payload }) => Number(payload))).toEqual(
    Array.from({ length: 10 }, (_, index) => 49_990 + index),
  );
});
