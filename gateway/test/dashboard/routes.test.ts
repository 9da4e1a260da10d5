import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { fakeTime } from "../../../test/support/fake-time.ts";
import { startWebhook } from "../../../test/support/webhook.ts";
import { prefixed } from "../../../test/support/world.ts";
import { startGateway } from "../../src/gateway.ts";
import { createLog } from "../../src/log.ts";
import { readSettings } from "../../src/settings.ts";

const MACHINE = { authorization: "Bearer secret-of-the-laptop" };

/** In this process, so that its clock can be moved. */
async function gatewayHere(more = {}) {
  const time = fakeTime();
  const own = {
    HOME: scratchFolder(),
    HOST: "127.0.0.1",
    HTTP_PORT: 0,
    MQTT_PORT: 0,
    PUBLIC_URL: "https://beacon.test",
  };
  const settings = readSettings(prefixed({ ...own, ...more, TOKENS: "MB16:secret-of-the-laptop" }));
  const { httpPort, stop } = await startGateway({ settings, time, log: createLog({ level: "error" }) });
  onTestFinished(stop);
  const call = (path, headers = {}, body = undefined) =>
    fetch(`http://127.0.0.1:${httpPort}${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  const link = async (body = {}) => (await call("/api/v1/login-links", MACHINE, body)).json();
  async function logIn(body = {}, headers = {}) {
    const response = await call("/api/v1/login", headers, await link(body));
    return { cookie: response.headers.get("set-cookie").split(";")[0] };
  }
  return { time, call, link, logIn };
}

test("a link works for five minutes, and once even when two browsers race", async () => {
  const { time, call, link } = await gatewayHere();
  const [first, second] = [await link(), await link()];
  expect(first).toMatchObject({ address: "https://beacon.test", configured: true });
  time.step(299_000);
  const race = await Promise.all([1, 2].map(() => call("/api/v1/login", {}, first)));
  expect(race.map(({ status }) => status).sort()).toEqual([200, 401]);
  time.step(2000);
  expect((await call("/api/v1/login", {}, second)).status).toBe(401);
  expect((await call("/api/v1/sessions", { authorization: `Bearer ${(await link()).code}` })).status).toBe(401);
});

test("the cookie is Secure behind HTTPS, and another site's page can neither log in nor acknowledge", async () => {
  const { call, link, logIn } = await gatewayHere();
  const response = await call("/api/v1/login", { origin: "https://beacon.test" }, await link());
  expect(response.headers.get("set-cookie")).toMatch(/HttpOnly; Secure; SameSite=Strict/);
  const foreign = { ...(await logIn()), origin: "http://127.0.0.1:1" };
  expect((await call("/api/v1/login", foreign, await link())).status).toBe(403);
  expect((await call("/api/v1/ack", foreign, { all: true })).status).toBe(403);
});

test("an open dashboard keeps no alert from the phone", async () => {
  const webhook = await startWebhook();
  const { call, logIn } = await gatewayHere({ WEBHOOK_URL: webhook.url });
  const stream = await call("/api/v1/stream", await logIn());
  await call("/events", MACHINE, { status: "needs_attention" });
  let seen = "";
  for await (const chunk of stream.body.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })) {
    seen += chunk;
    if (seen.includes("event: session")) break;
  }
  expect(seen).toContain('"status":"needs_attention"');
  await expect.poll(() => webhook.alerts).toMatchObject([{ type: "needs_attention" }]);
});

test("logging out, or in again, revokes the cookie itself", async () => {
  const { call, logIn } = await gatewayHere();
  const first = await logIn();
  const second = await logIn({}, first);
  const status = async (browser) => (await call("/api/v1/sessions", browser)).status;
  expect([await status(first), await status(second)]).toEqual([401, 200]);
  await call("/api/v1/logout", second, {});
  expect(await status(second)).toBe(401);
});

test("history and metrics need the right to history, and no browser can report or make a link", async () => {
  const { call, logIn } = await gatewayHere();
  const [display, reader] = [await logIn({ history: false }), await logIn()];
  await call("/events", MACHINE, { status: "working" });
  const day = "2030-01-15T00:00:00Z";
  const views = [
    "names",
    "session?key=MB16:unknown:default",
    `waiting?days=${day}`,
    `lanes?since=${day}&until=2030-01-16T00:00:00Z`,
  ];
  for (const path of ["/metrics", ...views.map((view) => `/api/v1/history/${view}`)]) {
    const statuses = await Promise.all([{}, display, reader].map(async (who) => (await call(path, who)).status));
    expect(statuses, path).toEqual([401, 403, 200]);
  }
  expect((await call("/events", reader, { status: "completed" })).status).toBe(403);
  expect((await call("/api/v1/login-links", reader, {})).status).toBe(403);
});

test.each([
  ["waiting", "days: is required"],
  [`waiting?days=${Array(32).fill("2030-01-15T00:00:00Z")}`, "limit of 31 days"],
  ["waiting?days=2030-01-15T00:00:00Z,2030-01-14T00:00:00Z", "oldest first"],
  ["lanes?since=yesterday&until=2030-01-14T00:00:00Z", "since: must be an ISO time"],
  ["session?key=nobody", 'no session "nobody"'],
])("a view that is asked wrongly names the fault: %#", async (view, fault) => {
  const { call } = await gatewayHere();
  expect((await (await call(`/api/v1/history/${view}`, MACHINE)).json()).error.message).toContain(fault);
});

test("metrics count the board, the alerts and the open wait, and hold no agent's text", async () => {
  const { time, call } = await gatewayHere();
  await call("/events", MACHINE, { status: "needs_attention", project: "private", message: "private" });
  time.step(90_000);
  const text = await (await call("/metrics", MACHINE)).text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'agentbeacon_sessions{status="needs_attention",acknowledged="false"} 1',
      'agentbeacon_alerts_total{type="needs_attention"} 1',
      "agentbeacon_oldest_unanswered_seconds 90",
    ]),
  );
  expect(text).not.toContain("private");
  const { days } = await (await call("/api/v1/history/waiting?days=2030-01-15T00:00:00Z", MACHINE)).json();
  expect(days[0].projects).toEqual([{ project: "private", ms: 90_000, asks: 1 }]);
});
