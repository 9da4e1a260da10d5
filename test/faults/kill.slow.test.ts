import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { databaseCommands } from "../support/database-commands.ts";
import { startGateway } from "../support/gateway.ts";

const KILLS = 20;
const CLIENTS = 6;

async function everyEvent(gateway, type) {
  const events = [];
  for (let before = Number.MAX_SAFE_INTEGER; before !== null; ) {
    const { body } = await gateway.call(`/api/v1/events?type=${type}&limit=500&before=${before}`);
    events.push(...body.events);
    before = body.next;
  }
  return events;
}

test("20 SIGKILLs under load, with commands on the database in between and the webhook often down, lose no answered report and no alert", {
  timeout: 170_000,
}, async () => {
  const gateway = await startGateway();
  const commands = databaseCommands(gateway);
  const answered = [];
  let sent = 0;

  async function client(sessionId) {
    for (;;) {
      const report = {
        status: ["needs_attention", "working", "failed"][sent % 3],
        sessionId,
        message: `report ${sent++}`,
      };
      // A refused or broken connection is the kill.
      const answer = await gateway.call("/events", { body: report }).catch(() => null);
      if (!answer) return;
      expect(answer.status).toBe(200);
      answered.push(answer.body.session);
    }
  }

  for (const [round, delay] of fc.sample(fc.nat(60), { seed: 1, numRuns: KILLS, unbiased: true }).entries()) {
    gateway.webhook.answer = () => [200, 503, 200, "drop", "hang"][round % 5];
    // Before the load, so that a command which harms the database costs every report of this round.
    await commands.shift()?.();
    const [before, clients] = [answered.length, Array.from({ length: CLIENTS }, (_, index) => client(index))];
    await expect.poll(() => answered.length).toBeGreaterThan(before + CLIENTS);
    await sleep(delay);
    await gateway.stop("SIGKILL");
    await Promise.all(clients);
    await gateway.start();
  }
  expect(commands).toEqual([]);
  gateway.webhook.answer = () => 200;
  await expect.poll(async () => (await gateway.call("/api/v1/health")).body.pendingAlerts, { timeout: 60_000 }).toBe(0);

  const stored = new Set(
    [...(await everyEvent(gateway, "status")), ...(await everyEvent(gateway, "report"))].map(({ message }) => message),
  );
  expect(answered.filter(({ message }) => !stored.has(message))).toEqual([]);
  const alertIds = new Map(gateway.webhook.alerts.map(({ text, id }) => [text, id]));
  expect(answered.filter(({ status, message }) => status !== "working" && !alertIds.has(message))).toEqual([]);
  // One that is killed on its way may arrive twice, but under the same id and never out of order.
  expect(gateway.webhook.alerts.filter(({ text, id }) => alertIds.get(text) !== id)).toEqual([]);
  for (const { key, episode } of await gateway.sessions()) {
    const episodes = gateway.webhook.alerts
      .filter(({ session }) => session.key === key)
      .map(({ session }) => session.episode);
    expect(episodes).toEqual(episodes.toSorted((a, b) => a - b));
    expect(episode).toBeGreaterThanOrEqual(answered.findLast((session) => session.key === key).episode);
  }
});
