import { expect, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { addressForPhone } from "../../src/addresses.ts";

const PUBLIC_URL = "https://beacon.example/at/home";

test("a button acknowledges its own episode once, with no token, and its secret goes only to the webhook", async () => {
  const gateway = await startGateway({ PUBLIC_URL, LOG_LEVEL: "debug" });
  const subscriber = await gateway.subscribe();
  for (const message of ["First?", "Second?"])
    await gateway.report({ status: "needs_attention", sessionId: "a b", message });
  await expect.poll(() => gateway.webhook.alerts.at(-1)?.text).toBe("Second?");
  await gateway.report({ status: "needs_attention", sessionId: "a b", message: "Third?" });
  await expect.poll(() => gateway.webhook.alerts).toHaveLength(3);
  const [, old, { link, actions }] = gateway.webhook.alerts;
  expect(link).toBe(`${PUBLIC_URL}/#/session?key=MB16%3Aunknown%3Aa%2520b`);
  const pathOf = ({ url }) => url.replace(PUBLIC_URL, "");
  const press = (path, more = {}) => gateway.call(path, { method: "POST", token: null, ...more });
  const path = pathOf(actions[0]);
  const secret = path.split("/").at(-1);

  expect((await press(path, { method: "GET" })).status).toBe(405);
  expect((await press(`${path}/check`)).body).toEqual({ usable: true });
  const refusal = await press(pathOf(old.actions[0]));
  expect([refusal.status, (await press(`${pathOf(old.actions[0])}/check`)).body]).toEqual([409, refusal.body]);
  expect((await press(`${path.slice(0, -1)}/check`)).status).toBe(404);
  for (const wrong of [
    path.slice(0, -1),
    pathOf(old.actions[0]).replace(/\/\d+-/, `/${secret.split("-")[0]}-`),
    "/api/v1/actions/é",
  ])
    expect((await press(wrong)).status).toBe(404);
  expect(await gateway.sessions()).toMatchObject([{ acknowledged: false }]);
  const firstLog = (await gateway.stop()).stderr;

  await gateway.start();
  const fromWebApp = await press(path, { headers: { origin: "https://ntfy.example" } });
  expect([fromWebApp.status, fromWebApp.headers.get("access-control-allow-origin")]).toEqual([200, "*"]);
  expect(await gateway.sessions()).toMatchObject([{ acknowledged: true }]);
  expect((await press(path)).body.error.message).toContain("already been acknowledged");
  const seen = [subscriber.messages, await gateway.history(), await gateway.sessions(), firstLog, await gateway.stop()];
  expect(JSON.stringify(seen)).not.toContain(secret.slice(-32));
});

test.each([
  [{ host: "192.0.2.5" }, "http://192.0.2.5:8787"],
  [{ host: "127.0.0.1" }, null],
  [{ host: "::1" }, null],
  [{ host: "192.0.2.5", tls: { http: true } }, null],
  [{ host: "127.0.0.1", publicUrl: new URL("https://beacon.example") }, "https://beacon.example"],
])("with %j a phone is sent to %s", (settings, address) => {
  expect(addressForPhone({ httpPort: 8787, ...settings })).toBe(address);
});
