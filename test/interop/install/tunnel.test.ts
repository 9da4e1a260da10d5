import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../../support/cli.ts";
import { startGateway } from "../../support/gateway.ts";

/** What a gateway and its callers see of Cloudflare: a public name in Host, and a login page without the service token. */
async function startTunnel(origin: string) {
  const server = createServer((incoming, outgoing) => {
    if (incoming.headers["cf-access-client-secret"] !== tunnel.secret) {
      outgoing.writeHead(302, { location: "/login" }).end("<html>Log in</html>");
      return;
    }
    const headers = { ...incoming.headers, host: tunnel.name, "x-forwarded-proto": "https" };
    const onward = request(origin + incoming.url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    pipeline(incoming, onward, (error) => error && outgoing.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const tunnel = { url: `http://127.0.0.1:${server.address().port}`, name: "beacon.example.com", secret: "first" };
  return tunnel;
}

async function setUp() {
  const gateway = await startGateway({ PUBLIC_URL: "https://beacon.example.com", ALLOWED_HOSTS: "beacon.example.com" });
  const tunnel = await startTunnel(gateway.url);
  const { AGENTBEACON_URL: _url, AGENTBEACON_TOKEN: _token, ...env } = gateway.machineEnv();
  const connect = (secret: string) => {
    const headers = ["--header", "CF-Access-Client-Id: id", "--header", `CF-Access-Client-Secret: ${secret}`];
    return cli(["connect", tunnel.url, "--token", gateway.token, "--yes", "--agent", "claude-code", ...headers], {
      env,
    });
  };
  return { gateway, tunnel, env, connect };
}

test("a question asked while the service token has expired arrives once the machine has a new one", async () => {
  const { gateway, tunnel, env, connect } = await setUp();
  expect(await connect("first")).toMatchObject({ code: 0 });
  tunnel.secret = "second";
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "s1", last_assistant_message: "Ship it?" });
  await cli(["hook", "claude-code"], { env, input });
  expect(await cli(["doctor"], { env })).toMatchObject({ code: 1, stdout: expect.stringMatching(/access rule/i) });
  expect(gateway.webhook.alerts).toEqual([]);

  expect(await connect("second")).toMatchObject({ code: 0 });
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "needs_attention", text: "Ship it?" }]);
});

test("the gateway takes its own public page's requests, and no other public name's", async () => {
  const { gateway, tunnel, connect } = await setUp();
  const headers = { authorization: `Bearer ${gateway.token}`, "cf-access-client-secret": "first" };
  const fromPage = async (origin: string) =>
    (await fetch(`${tunnel.url}/api/v1/sessions`, { headers: { ...headers, origin } })).status;
  expect([await fromPage("https://beacon.example.com"), await fromPage("https://example.org")]).toEqual([200, 403]);

  tunnel.name = "other.example.com";
  expect(await connect("first")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("AGENTBEACON_ALLOWED_HOSTS"),
  });
});
