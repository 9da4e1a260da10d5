import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";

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
  const frozen = await gateway.subscribe(["#", "agentbeacon/#", TOPICS.sessions]);
  // The client reads no further until it has handled a message.
  let thaw = () => {};
  frozen.client.handleMessage = (_packet, done) => {
    frozen.client.handleMessage = (_next, handled) => handled();
    thaw = done;
  };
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
  await expect.poll(() => sessionsIn(steady.latest)).toMatchObject(board);
  thaw();
  for (const subscriber of [steady, frozen, ...(await Promise.all(joiners))]) {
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
});
