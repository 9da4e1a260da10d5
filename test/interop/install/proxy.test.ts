import { describe, expect, test } from "vitest";
import { makeCertificate } from "../../../gateway/test/providers/hue/certificates.ts";
import { workstation } from "../../../tools/reporter/test/support/workstation.ts";
import { cli, startCli } from "../../support/cli.ts";
import { startGateway } from "../../support/gateway.ts";
import { PASSWORD, resolving, saved, startProxy } from "./proxy.ts";

const authority = makeCertificate("Home authority");

/** A work machine for which the gateway's name leads nowhere, so whatever arrives has gone through a proxy. */
async function setUp(scheme = "http", { host = "pi.test", certified = "DNS:pi.test" } = {}) {
  const { cert, key } = makeCertificate("gateway", authority, certified);
  const gateway = await startGateway(scheme === "https" ? { TLS_CERT: saved(cert), TLS_KEY: saved(key) } : {});
  const machine = workstation(
    { url: `${scheme}://${host}:${gateway.httpPort}`, token: gateway.token },
    { ...resolving("127.0.0.2"), NODE_EXTRA_CA_CERTS: saved(authority.cert), AGENTBEACON_PRESENCE: "0" },
  );
  const run = (args: string[], env = {}) => cli(args, { env: { ...machine.env, ...env } });
  const ask = (id: string, env = {}) =>
    machine.hook("claude-code", "PermissionRequest", { session_id: id, tool_name: "Edit" }, env);
  const asked = () => gateway.webhook.alerts.map(({ session }) => session.sessionId);
  return { gateway, machine, run, ask, asked };
}

describe.each([
  ["http", "HTTP_PROXY", "http"],
  ["https", "HTTPS_PROXY", "http"],
  ["https", "all_proxy", "socks5h"],
] as const)("to a gateway on %s, with %s naming a proxy of %s", (scheme, variable, kind) => {
  test("commands, the event stream and the courier all go through it", async () => {
    const { run, ask, asked } = await setUp(scheme);
    const env = { [variable]: (await startProxy(kind)).url };
    expect(await run(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining("ECONNREFUSED") });
    const { session } = JSON.parse((await run(["report", "working", "--json"], env)).stdout);
    const waiting = run(["status", session.key, "--until", "completed"], env);
    await ask("s1", env);
    await expect.poll(asked).toEqual(["s1"]);
    await run(["report", "completed"], env);
    expect(await waiting).toMatchObject({ code: 0 });
    expect(await run(["doctor"], env)).toMatchObject({ code: 0 });
  });

  test("a wrong password is named, and no password is shown or logged", async () => {
    const { machine, run, ask } = await setUp(scheme);
    const env = { [variable]: (await startProxy(kind)).url.replace(PASSWORD, `${PASSWORD}x`) };
    await ask("s1", env);
    await expect.poll(() => machine.spool().error).toBeDefined();
    const { code, stdout } = await run(["doctor"], env);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^failed +gateway .*proxy.*(password|Authentication)/m);
    expect(stdout).toMatch(/^failed +spool .*proxy.*(password|Authentication)/m);
    expect(stdout + machine.log()).not.toContain(PASSWORD);
  });
});

test("the courier takes up a later hook's proxy, and keeps it for a hook that has none or a dead one", async () => {
  const { machine, run, ask, asked } = await setUp();
  const [proxy, dead] = [await startProxy(), await startProxy()];
  await dead.stop();
  await ask("stuck");
  await expect.poll(() => machine.spool().error).toBeDefined();
  const { stdout } = await run(["doctor", "--no-test-alert"], { HTTP_PROXY: proxy.url });
  expect(stdout).toMatch(/^failed +proxy .*hooks name none/m);
  expect(stdout).not.toContain(PASSWORD);
  await ask("office", { HTTP_PROXY: proxy.url });
  await expect.poll(asked).toEqual(["stuck", "office"]);
  await ask("editor");
  await ask("sandbox", { HTTP_PROXY: dead.url });
  await expect.poll(asked).toEqual(["stuck", "office", "editor", "sandbox"]);
});

test("a courier that began behind a proxy follows a later hook past it", async () => {
  const { machine, run, ask, asked } = await setUp();
  const proxy = await startProxy();
  const env = { ...resolving("127.0.0.1"), HTTP_PROXY: proxy.url };
  await proxy.stop();
  await ask("office", env);
  await expect.poll(() => machine.spool().error?.message).toContain("add pi.test to NO_PROXY");
  expect(await run(["status"], { ...env, NO_PROXY: "test" })).toMatchObject({ code: 0 });
  expect(asked()).toEqual([]);
  await ask("home");
  await expect.poll(asked).toEqual(["office", "home"]);
});

test("a gateway on loopback is reached with no proxy", async () => {
  const { ask, asked } = await setUp("http", { host: "127.0.0.1" });
  const proxy = await startProxy();
  await proxy.stop();
  await ask("s1", { HTTP_PROXY: proxy.url });
  await expect.poll(asked).toEqual(["s1"]);
});

// 0.0.0.0 is not loopback by name, yet leads to this machine.
test.each([
  ["IP:0.0.0.0", 0],
  ["DNS:localhost", 1],
])("in a tunnel to an IP address, a certificate for %s gives exit code %i", async (certified, code) => {
  const { run } = await setUp("https", { host: "0.0.0.0", certified });
  expect(await run(["status"], { HTTPS_PROXY: (await startProxy()).url })).toMatchObject({ code });
});

test.each(["http", "https"])("watch goes through the proxy to a gateway on %s", async (scheme) => {
  const { machine } = await setUp(scheme);
  const watching = startCli(["watch", "--json"], { env: { ...machine.env, ALL_PROXY: (await startProxy()).url } });
  await expect.poll(() => watching.stdout).toContain('"live":true');
});
