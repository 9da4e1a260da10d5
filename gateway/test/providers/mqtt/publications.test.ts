import { LIMITS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { createWorld } from "../../../../test/support/world.ts";
import { currentPublications } from "../../../src/providers/mqtt/publications.ts";

test("a session with every field at its longest fits a display's buffer, with the start of its message", async () => {
  const world = createWorld();
  const [machine, long] = ["m".repeat(63), "修".repeat(1000)];
  const about = { agent: long, sessionId: long, project: long, branch: long };
  await world.report({ ...about, status: "waiting", task: long, wait: { id: long, next: long } }, machine);
  await world.observe({ ...about, kind: "turn_failed", message: long, limit: { resetsAt: world.now() } }, machine);
  await world.mute({ all: true });
  const [{ payload }] = currentPublications(world.engine);
  expect(Buffer.byteLength(payload)).toBeLessThanOrEqual(LIMITS.sessionPayloadBytes);
  expect(JSON.parse(payload)).toMatchObject({
    ...{ title: expect.stringMatching(/^修/), message: expect.stringMatching(/^修{20}/) },
    ...{ limit: expect.anything(), wait: expect.anything(), mutedUntil: expect.anything() },
  });
});
