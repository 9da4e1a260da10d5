import { once } from "node:events";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../../../package.json" with { type: "json" };
import { unreachable } from "../../../../shared/client/src/faults.ts";
import { writeJson } from "../../../../shared/files/src/index.ts";
import { COMMAND, scratchFolder } from "../../../../test/support/cli.ts";
import { failure } from "../../src/doctor/check.ts";
import { checkGateway } from "../../src/doctor/gateway.ts";
import { checkSpools } from "../../src/doctor/spool.ts";
import { firstSpool, pathIn } from "../../src/paths.ts";
import { DIALOG, leave } from "../support/courier.ts";

/** Doctor's checks against a server that answers each path with `[status, body, headers]`. */
async function checksWith(answer) {
  const server = createServer(({ url }, response) => {
    const [status, body, headers] = answer(url);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { AGENTBEACON_URL: `http://127.0.0.1:${server.address().port}`, AGENTBEACON_TOKEN: "secret" };
  return checkGateway(scratchFolder(), env, { packageFolder: dirname(dirname(COMMAND)) });
}

test("a Cloudflare challenge is named, with what to turn off", async () => {
  const checks = await checksWith(() => [403, "<title>Just a moment</title>", { "cf-mitigated": "challenge" }]);
  expect(checks).toMatchObject([
    {
      state: "failed",
      detail: expect.stringMatching(/Cloudflare.*challenge/),
      remedy: expect.stringContaining("Bot Fight"),
    },
  ]);
});

describe("the gateway's version", () => {
  const sha256 = "a".repeat(64);
  const offering = (version, more = {}) => [200, { version, build: "0", sha256, ...more }];
  const none = [404, { error: { code: "not_found", message: "there is no route GET /api/v1/package." } }];

  test.each([
    ["the first release", "0.1.0", none, /^Upgrade the gateway, and restart it\.$/],
    ["a later one", "10.0.0", offering("10.0.0"), new RegExp(`^To install.*\nsh -ec .*${sha256} && .* connect$`)],
    ["another build", manifest.version, offering(manifest.version), /^To install/],
    ["an earlier one", "0.1.9", offering("0.1.9"), /^Upgrade the gateway.*\nsh -ec/],
    ["one that awaits a restart", manifest.version, offering("10.0.0"), /^Restart it/],
    ["one whose hash is none", "10.0.0", offering("10.0.0", { sha256: "../x" }), /^Upgrade the gateway[^\n]*$/],
  ])("%s is a warning that says which side to change", async (_, version, offer, remedy) => {
    const me = { name: "MB16", kind: "machine", version, time: new Date().toISOString() };
    const checks = await checksWith((path) => (path.endsWith("package") ? offer : [200, { ...me, providers: [] }]));
    expect(checks.filter(({ state }) => state !== "ok")).toMatchObject([
      {
        name: "version",
        state: "warning",
        detail: expect.stringContaining(version),
        remedy: expect.stringMatching(remedy),
      },
    ]);
  });
});

describe("macOS's Local Network Privacy", () => {
  const faultOf = (text) => unreachable({ url: "http://pi.local:8787" }, new Error(`connect ${text}`));
  const BLOCKED = "EHOSTUNREACH 192.168.1.20:8787 - Local (192.168.1.5:50123)";
  const REACHED = [{ name: "gateway", state: "ok", detail: "" }];

  function verdict(couriers, gateway, platform = "darwin") {
    const home = scratchFolder();
    leave(home, [DIALOG]);
    writeJson(pathIn(firstSpool(home), "delivery"), { error: { message: faultOf(couriers).message } });
    return checkSpools(home, gateway, platform).find(({ name }) => name === "local network");
  }

  test.each([BLOCKED, "EHOSTUNREACH fe80::1:8787"])("is named when only the courier meets %s", (fault) => {
    expect(verdict(fault, REACHED)).toMatchObject({
      state: "failed",
      remedy: expect.stringContaining("Privacy & Security"),
    });
  });

  test("is one of two causes when doctor is cut off too", () => {
    expect(verdict(BLOCKED, [failure("gateway", faultOf(BLOCKED), "")])).toMatchObject({ state: "warning" });
  });

  test("is not blamed on Linux, for a public address, or for another fault", () => {
    const others = ["EHOSTUNREACH 203.0.113.7:443", "ECONNREFUSED 192.168.1.20:8787"].map((fault) =>
      verdict(fault, REACHED),
    );
    expect([verdict(BLOCKED, REACHED, "linux"), ...others]).toEqual([undefined, undefined, undefined]);
  });
});
