import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const down = () => ({ outcome: "retry", why: "it answered HTTP 503" });
const up = () => ({ outcome: "delivered" });
const gaps = ({ attempts }) => attempts.slice(1).map(({ at }, index) => at - attempts[index].at);
const fates = (world) => world.history({ type: "alert" }).map(({ action }) => action);

function worldWith(webhook) {
  return Object.assign(createWorld({ REMIND_AFTER: 0 }), { webhook });
}

test("retries begin after 250 ms, double up to a minute, and keep the alert's id", async () => {
  const world = worldWith(down);
  await world.report({ status: "failed" });
  await world.advance("4m");
  expect(gaps(world)).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  expect(new Set(world.attempts.map(({ alert }) => JSON.stringify(alert))).size).toBe(1);
});

test("failing delivery shows in the summary until an alert gets through", async () => {
  const world = worldWith(down);
  await world.report({ status: "failed" });
  await world.advance("5s");
  expect(world.engine.summary().deliveryFailing).toBe(true);
  world.webhook = up;
  await world.advance("1m");
  expect(world.engine.summary().deliveryFailing).toBe(false);
  expect(fates(world)).toEqual(["queued", "retrying", "delivered"]);
});

test("an alert that cannot even be attempted shows as failing delivery too", async () => {
  const world = worldWith(() => {
    throw new URIError("URI malformed");
  });
  // The world stops at a logged error, and here one is expected.
  world.logs.push = () => 0;
  await world.report({ status: "failed" });
  await world.advance("5s");
  expect(world.engine.summary().deliveryFailing).toBe(true);
});

test("Retry-After holds back every session's alerts", async () => {
  const world = worldWith(() => ({ ...down(), retryAfterMs: 30_000 }));
  await world.report({ status: "failed" });
  world.webhook = up;
  await world.report({ status: "failed", sessionId: "other" });
  await world.advance("29s");
  expect(world.attempts).toHaveLength(1);
  await world.advance("1s");
  expect(world.alerts).toHaveLength(2);
});

test("a refusal is not retried, history says why, and the same report then alerts again", async () => {
  const world = worldWith(() => ({ outcome: "refused", why: "it answered HTTP 404" }));
  await world.report({ status: "failed" });
  await world.advance("5m");
  expect(world.attempts).toHaveLength(1);
  expect(world.history().at(-1)).toMatchObject({ action: "given_up", detail: "it answered HTTP 404" });
  world.webhook = up;
  await world.report({ status: "failed" });
  expect(world.alerts).toHaveLength(1);
});

test("an alert that was given up can be sent again by hand, and no other can", async () => {
  const world = worldWith(() => ({ outcome: "refused", why: "it answered HTTP 401" }));
  await world.report({ status: "failed" });
  const { id } = world.attempts[0].alert;
  world.webhook = up;
  await world.engine.retryAlert(id);
  await world.advance(0);
  expect(world.alerts).toMatchObject([{ id }]);
  await expect(world.engine.retryAlert(id)).rejects.toThrow("no alert with this id has been given up");
});

test("a result is given up after a day, and an open question never is", async () => {
  const world = worldWith(down);
  for (const status of ["completed", "needs_attention"]) await world.report({ status, sessionId: status });
  await world.advance("26h");
  world.webhook = up;
  await world.advance("1m");
  expect(world.alerts.map(({ type }) => type)).toEqual(["needs_attention"]);
  expect(world.history().find(({ action }) => action === "given_up")).toMatchObject({
    status: "completed",
    detail: expect.stringContaining("24 hours"),
  });
});

test("one session's alerts keep their order, and hold up no other session's", async () => {
  const world = worldWith((alert) => (alert.text === "first" ? down() : up()));
  for (const message of ["first", "second"]) await world.report({ status: "needs_attention", message });
  await world.report({ status: "failed", sessionId: "other", message: "other" });
  world.webhook = up;
  await world.advance("1s");
  expect(world.alerts.map(({ text }) => text)).toEqual(["other", "first", "second"]);
});

test("a restart sends what was pending, and nothing that was delivered", async () => {
  const world = worldWith(up);
  await world.report({ status: "completed", sessionId: "delivered" });
  world.webhook = down;
  await world.report({ status: "failed", sessionId: "pending" });
  const board = world.sessions();
  world.webhook = up;
  await world.restart();
  await world.restart();
  expect(world.alerts.map(({ type }) => type)).toEqual(["completed", "failed"]);
  expect(world.sessions()).toEqual(board);
});
