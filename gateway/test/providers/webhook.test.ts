import { alertSchema } from "@agentbeacon/contract";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { fakeTime } from "../../../test/support/fake-time.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { startWebhook } from "../../../test/support/webhook.ts";
import { createWorld } from "../../../test/support/world.ts";
import { webhookDestination } from "../../src/providers/webhook/destination.ts";
import { openDatabase } from "../../src/store/open.ts";

const SECRET = `whsec_${Buffer.from("a secret for the tests").toString("base64")}`;
const LONG = "修复 🚀\n".repeat(1000);

async function deliverer(url, format = "event") {
  const world = createWorld();
  await world.report({ status: "needs_attention", project: "商店", message: "🚀".repeat(5000) });
  const time = fakeTime();
  const { deliver } = webhookDestination(
    { url: new URL(url), secret: null, format, authorization: null },
    { of: () => ({}) },
    time,
  );
  return { time, deliver: (changes = {}) => deliver({ ...world.alerts[0], ...changes }, new AbortController().signal) };
}

test("an alert is signed so that the standardwebhooks package verifies it, with one id on every retry", async () => {
  const gateway = await startGateway({ WEBHOOK_SECRET: SECRET, WEBHOOK_AUTHORIZATION: "Bearer let-me-in" });
  const { webhook } = gateway;
  webhook.answer = () => ["drop", 500, 200][webhook.requests.length - 1];
  await gateway.report({ status: "failed", message: LONG });
  await expect.poll(() => webhook.alerts).toHaveLength(1);

  for (const { body, headers } of webhook.requests) {
    const alert = alertSchema.parse(new Webhook(SECRET).verify(body, headers));
    expect(headers).toMatchObject({ "webhook-id": webhook.alerts[0].id, authorization: "Bearer let-me-in" });
    expect(LONG.startsWith(alert.text.slice(0, -1)) && alert.text.isWellFormed()).toBe(true);
    expect([...alert.text].length).toBeLessThanOrEqual(1000);
  }
  expect(webhook.requests).toHaveLength(3);
});

test.each([
  [200, { outcome: "delivered" }],
  [[302, { location: "/elsewhere" }], { outcome: "refused", why: "it answered HTTP 302" }],
  [404, { outcome: "refused", why: "it answered HTTP 404" }],
  [502, { outcome: "retry", why: "it answered HTTP 502" }],
  [401, { outcome: "refused", remedy: expect.stringContaining("WEBHOOK_AUTHORIZATION") }],
  [408, { outcome: "retry", cause: "limit" }],
  [[429, { "retry-after": "7" }], { cause: "limit", why: expect.stringContaining("rate limit"), retryAfterMs: 7000 }],
  [[429, {}, '{"code":42908,"http":429}'], { cause: "limit", why: expect.stringContaining("daily quota") }],
  [
    [503, { "retry-after": new Date(fakeTime().wall() + 9000).toUTCString() }],
    { outcome: "retry", why: "it answered HTTP 503", retryAfterMs: 9000 },
  ],
])("the answer %j is judged as %j", async (answer, attempt) => {
  const webhook = await startWebhook();
  webhook.answer = () => answer;
  expect(await (await deliverer(webhook.url)).deliver()).toMatchObject(attempt);
  expect(webhook.requests).toHaveLength(1);
});

test("an attempt that hangs ends after 8 s, to be tried again", async () => {
  const webhook = await startWebhook();
  webhook.answer = () => "hang";
  const { time, deliver } = await deliverer(webhook.url);
  const attempt = deliver();
  await expect.poll(() => webhook.requests).toHaveLength(1);
  await time.advance(8000, async () => {});
  expect(await attempt).toMatchObject({ outcome: "retry", why: expect.stringContaining("no answer within 8 s") });
});

test("the ntfy format is JSON to the server's root, within its limit, and low priority when silent", async () => {
  const webhook = await startWebhook();
  const { deliver } = await deliverer(webhook.url, "ntfy");
  await deliver();
  await deliver({ silent: true });
  expect(webhook.requests.map(({ url, alert }) => [url, alert.topic, alert.priority])).toEqual([
    ["/", "alerts", 4],
    ["/", "alerts", 2],
  ]);
  expect(webhook.alerts[0].title).toBe("unknown needs you · 商店 on MB16");
  expect(Buffer.byteLength(webhook.alerts[0].message)).toBeLessThan(4096);
});

test("a webhook that has been down for a minute shows in the summary, the log and the health, with no secret", async () => {
  const url = `http://me:password-of-mine@127.0.0.1:${await freePort()}/bot123456789:${"A".repeat(35)}/send?token=of-the-query`;
  const gateway = await startGateway({ WEBHOOK_URL: url, WEBHOOK_SECRET: SECRET, LOG_LEVEL: "debug" });
  await gateway.report({ status: "failed" });
  await expect.poll(() => gateway.history({ action: "retrying" })).toHaveLength(1);
  await gateway.stop();
  const database = openDatabase(gateway.home);
  database.write(() => database.run("UPDATE outbox SET at = at - 60000"));
  database.close();
  await gateway.start();
  const { latest } = await gateway.subscribe();
  await expect.poll(() => latest.get("agentbeacon/v1/summary")?.deliveryFailing).toBe(true);
  await expect.poll(() => gateway.process.stderr).toContain("webhook: it could not be reached");

  const { body: health } = await gateway.call("/api/v1/health");
  expect(health.providers).toContainEqual(expect.objectContaining({ name: "webhook", state: "failing" }));
  const said = JSON.stringify([health, await gateway.history(), await gateway.stop()]);
  expect(said).toContain("ECONNREFUSED");
  for (const secret of ["password-of-mine", "A".repeat(35), "of-the-query", SECRET, gateway.token])
    expect(said).not.toContain(secret);
});
