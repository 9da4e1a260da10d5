import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startGateway } from "../../support/gateway.ts";
import { startN8n } from "./n8n.ts";
import { startTelegram } from "./telegram.ts";

const authorization = "Bearer secret-of-the-workflow";
let telegram: Awaited<ReturnType<typeof startTelegram>>;
let n8n: Awaited<ReturnType<typeof startN8n>>;

beforeAll(async () => {
  telegram = await startTelegram();
  n8n = await startN8n({ authorization, telegram });
});
afterAll(async () => {
  await n8n?.stop();
  telegram.stop();
});
beforeEach(() => void Object.assign(telegram, { messages: [], attempts: 0, down: false }));

async function gatewayBesideN8n(settings = {}) {
  const { before } = n8n;
  const gateway = await startGateway(
    { WEBHOOK_URL: n8n.url, WEBHOOK_AUTHORIZATION: authorization, ...settings },
    { before },
  );
  const headers = { authorization: `Bearer ${gateway.token}` };
  return {
    url: gateway.url,
    report: async (...args) => expect(await gateway.cli(["report", ...args], { before })).toMatchObject({ code: 0 }),
    pending: async () => JSON.parse((await n8n.call(`${gateway.url}/api/v1/health`, { headers })).text).pendingAlerts,
  };
}

const alertWith = (fields = {}) => ({
  v: 1,
  id: randomUUID(),
  type: "failed",
  title: "Title",
  text: "Text",
  ...fields,
});

async function post(body, headers = { authorization }) {
  const init = {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  return (await n8n.call(n8n.url, init)).status;
}

test("a question reaches Telegram word for word, whatever markup it holds", async () => {
  const gateway = await gatewayBesideN8n();
  const question = 'Run a && b <b>now</b> &amp; *not* <a href="x">later? {{ 1 + 1 }} 日本語';
  await gateway.report("needs_attention", question, "--agent", "codex", "--project", "<shop>");
  await expect.poll(gateway.pending, { interval: 500 }).toBe(0);
  expect(telegram.messages).toMatchObject([
    {
      shown: `🟠 codex needs you · <shop> on MB16\n${question}`,
      disable_notification: false,
      disable_web_page_preview: true,
    },
  ]);
});

test("a message has links to its session and to acknowledge it, and an alert that is over is skipped", async () => {
  const gateway = await gatewayBesideN8n({ PUBLIC_URL: "https://beacon.example" });
  await gateway.report("failed", "**3** tests fail", "--task", "Fix checkout", "--branch", "cart", "--agent", "codex");
  await expect.poll(gateway.pending, { interval: 500 }).toBe(0);
  const [{ shown, text }] = telegram.messages;
  expect(shown).toBe("🔴 Failed: Fix checkout · cart · codex on MB16\n3 tests fail\nOpen · Acknowledge");
  const [open, acknowledge] = Array.from(text.matchAll(/href="([^"]*)"/g), ([, address]) => address);
  expect(open).toBe("https://beacon.example/#/session?key=MB16%3Acodex%3Adefault");
  const secret = acknowledge.replace("https://beacon.example/#/acknowledge/", "");
  expect((await n8n.call(`${gateway.url}/api/v1/actions/${secret}`, { method: "POST" })).status).toBe(200);

  expect(await post(alertWith({ over: true, silent: true }))).toBe(204);
  expect(await post(alertWith({ link: 'https://a/"><b>', actions: [{ label: "x", page: "javascript:1" }] }))).toBe(204);
  expect(telegram.messages.slice(1)).toMatchObject([{ shown: "🔴 Title\nText" }]);
});

test("while Telegram is down the gateway keeps the alert, and it then arrives once", async () => {
  const gateway = await gatewayBesideN8n();
  telegram.down = true;
  await gateway.report("needs_attention", "Ship it?");
  await expect.poll(() => telegram.attempts).toBeGreaterThan(1);
  expect(await gateway.pending()).toBe(1);
  telegram.down = false;
  await expect.poll(gateway.pending, { interval: 500 }).toBe(0);
  expect(telegram.messages).toMatchObject([{ shown: expect.stringContaining("Ship it?") }]);
});

test("an alert that is sent again is taken, and not shown again", async () => {
  const alert = alertWith();
  expect(await post(alert)).toBe(204);
  // n8n stores what a run remembers just after it has answered, and runs that follow take longer than that.
  expect(await post({})).toBe(400);
  expect(await post(alert)).toBe(204);
  expect(telegram.messages).toHaveLength(1);
});

test.each(["&", "😀"])("a flood of %s is cut to Telegram's limit, between characters", async (character) => {
  const [title, text, next] = [5000, 5000, 5001].map((count) => character.repeat(count));
  expect(await post(alertWith({ title, text, next }))).toBe(204);
  expect(telegram.messages[0].shown).toMatch(
    new RegExp(`^🔴 ${character}+…\n${character}+…\nNext: ${character}+…$`, "u"),
  );
});

test("an alert in quiet hours makes no sound, and one of an unknown type still arrives", async () => {
  expect(await post(alertWith({ silent: true, type: "new_in_a_later_version" }))).toBe(204);
  expect(telegram.messages).toMatchObject([{ disable_notification: true, shown: "⚪ Title\nText" }]);
});

test("a request without the secret, or that is no alert, is refused and sends nothing", async () => {
  expect(await post(alertWith(), {})).toBe(403);
  expect(await post(alertWith(), { authorization: "Bearer wrong" })).toBe(403);
  expect(await post({ topic: "alerts", message: "In ntfy's format" })).toBe(400);
  expect(telegram.attempts).toBe(0);
});
