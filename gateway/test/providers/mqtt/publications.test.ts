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

test("in Chinese, at three bytes a character, it keeps as much of the title and the question as a display shows", async () => {
  const world = createWorld();
  const sessionId = "0b9f6c1e-7a52-4c8e-9d3b-5f1a2e4c6d78";
  const about = { agent: "claude-code", sessionId, project: "网上商店", branch: "feature/修复购物车的总价" };
  const wait = { id: "continuous-integration", next: "检查构建结果然后继续".repeat(8) };
  await world.report({ ...about, status: "waiting", task: "修复购物车的总价问题".repeat(10), wait }, "MacBook-Pro");
  const message = `${"退款的代码分散在两个模块里。".repeat(60)}我应该保留哪一个？`;
  await world.observe({ ...about, kind: "turn_ended", message }, "MacBook-Pro");
  const [{ payload }] = currentPublications(world.engine);
  expect(Buffer.byteLength(payload)).toBeLessThanOrEqual(LIMITS.sessionPayloadBytes);
  expect(JSON.parse(payload)).toMatchObject({
    ...{ ...about, reason: "question", title: expect.stringMatching(/^.{33}/) },
    message: expect.stringMatching(/^.{55,}我应该保留哪一个？$/s),
  });
});

test("a long report that ends in a question keeps the question", async () => {
  const world = createWorld();
  await world.report({ status: "needs_attention", message: `${"退款的代码在两个模块里。".repeat(20)}保留哪一个？` });
  const [{ payload }] = currentPublications(world.engine);
  expect(JSON.parse(payload).message).toMatch(/^退款.*….*保留哪一个？$/s);
});
