import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../../../gateway/src/store/database.ts";
import { cli, scratchFolder, startCli } from "../../../test/support/cli.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { prefixed } from "../../../test/support/world.ts";

const blank = (settings = {}) => ({
  HOME: scratchFolder(),
  ...prefixed({ HOST: "127.0.0.1", HTTP_PORT: 0, MQTT_PORT: 0, ...settings }),
});

async function expectRefusal(env, message) {
  const { code, stdout, stderr } = await cli(["serve"], { env });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
}

async function serveFirstTime(env) {
  const serving = startCli(["serve", "--init"], { env });
  await expect.poll(() => serving.stdout).toContain("agentbeacon token add NAME");
  return serving;
}

test("after a first start, report and status work on that machine with no set-up, also on another port", async () => {
  const env = blank();
  const first = await serveFirstTime(env);
  expect(first.stdout).toMatch(/HTTP {2}http:\/\/127.0.0.1:\d+\n {2}MQTT {2}mqtt:\/\/127.0.0.1:\d+/);
  expect((await cli(["report", "failed", "No luck"], { env })).code).toBe(0);
  first.child.kill();
  expect(await first.ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining("abt_") });

  await serveFirstTime(env);
  expect((await cli(["status"], { env })).stdout).toMatch(/failed .* No luck/);
  expect(JSON.parse((await cli(["token", "list", "--json"], { env })).stdout).tokens).toHaveLength(1);
  expect(statSync(join(env.HOME, ".agentbeacon/connection.json")).mode & 0o777).toBe(0o600);
});

test("a first start leaves this machine's connection to another gateway alone", async () => {
  const env = blank({ HOME: scratchFolder() });
  const path = join(env.AGENTBEACON_HOME, "connection.json");
  const saved = JSON.stringify({ v: 1, url: "http://pi.local:8787", token: "abt_of_the_pi" });
  writeFileSync(path, saved);
  await serveFirstTime(env);
  expect(readFileSync(path, "utf8")).toBe(saved);
});

test("it refuses to start with no token, or with a wrong setting", async () => {
  await expectRefusal(blank(), /no token.*\n.*agentbeacon token add/);
  await expectRefusal(blank({ TOKENS: "a:b", HOLD: "soon" }), /AGENTBEACON_HOLD: "soon"/);
});

test("a port in use and a second gateway on the same data are named, and disturb nothing", async () => {
  const gateway = await startGateway();
  const other = { ...gateway.env, ...prefixed({ HOME: scratchFolder() }) };
  await expectRefusal(
    { ...other, AGENTBEACON_HTTP_PORT: "0" },
    new RegExp(`port ${gateway.mqttPort} is in use.*AGENTBEACON_MQTT_PORT`),
  );
  await expectRefusal(
    { ...other, AGENTBEACON_MQTT_PORT: "0" },
    new RegExp(`port ${gateway.httpPort} is in use.*AGENTBEACON_HTTP_PORT`),
  );
  await expectRefusal(
    { ...gateway.env, ...prefixed({ HTTP_PORT: await freePort(), MQTT_PORT: 0 }) },
    /another gateway .* is already using/,
  );
  expect((await gateway.report({ status: "working" })).session.status).toBe("working");
});

test("a database from a newer version is refused, and left as it is", async () => {
  const env = blank({ HOME: scratchFolder(), TOKENS: "a:b" });
  const path = join(env.AGENTBEACON_HOME, "agentbeacon.db");
  const database = new Database(path);
  database.exec("CREATE TABLE future (x); PRAGMA user_version = 99");
  database.close();
  const before = readFileSync(path);
  await expectRefusal(env, /from a newer AgentBeacon: its format is 99/);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a damaged database is named, kept and never overwritten", async () => {
  const gateway = await startGateway();
  await Promise.all(Array.from({ length: 50 }, (_, sessionId) => gateway.report({ status: "working", sessionId })));
  await gateway.stop();
  const path = join(gateway.home, "agentbeacon.db");
  const whole = readFileSync(path);
  const damages = [
    Buffer.from(whole).fill("x", 0, 100),
    Buffer.from(whole).fill("x", 8192),
    whole.subarray(0, whole.length / 2),
  ];
  for (const damaged of damages) {
    writeFileSync(path, damaged);
    await expectRefusal(gateway.env, `the database ${path} is damaged`);
    expect(readFileSync(path).equals(damaged)).toBe(true);
  }
});

test("on SIGTERM it stops cleanly with a webhook hanging and clients connected, and the alert goes out later", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => "hang";
  await gateway.subscribe();
  await fetch(`${gateway.url}/api/v1/stream`, { headers: { authorization: `Bearer ${gateway.token}` } });
  await gateway.report({ status: "needs_attention" });
  await expect.poll(() => gateway.webhook.requests).toHaveLength(1);
  expect(await gateway.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('"error"') });
  gateway.webhook.answer = () => 200;
  await gateway.start();
  await expect.poll(() => gateway.webhook.alerts).toEqual([gateway.webhook.requests[0].alert]);
});
