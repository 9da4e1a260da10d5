import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { sessionSchema } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { startGateway, TOKENS } from "../../../test/support/gateway.ts";

const refusal = (status, code, message = /./) => ({
  status,
  body: { error: { code, message: expect.stringMatching(message) } },
});

/** fetch does not let a caller choose the Host. */
async function statusFor(gateway, headers) {
  const call = request(`${gateway.url}/api/v1/sessions`, {
    headers: { authorization: `Bearer ${gateway.token}`, ...headers },
  });
  const [response] = await once(call.end(), "response");
  return JSON.parse(await text(response)).error?.code ?? response.statusCode;
}

test("a report is answered with its session, under the token's machine, and can be read and acknowledged", async () => {
  const gateway = await startGateway();
  const { session } = await gateway.report(
    { status: "Needs Attention", machine: "MB16", agent: "codex", sessionId: "a/b c" },
    "Studio",
  );
  expect(sessionSchema.parse(session)).toMatchObject({
    key: "Studio:codex:a%2Fb%20c",
    sessionId: "a/b c",
    status: "needs_attention",
  });
  expect(await gateway.sessions()).toEqual([session]);

  for (const key of [session.key, encodeURIComponent(session.key)]) {
    const { body } = await gateway.call(`/api/v1/sessions/${key}/ack`, { method: "POST" });
    expect(body.session).toMatchObject({ key: session.key, acknowledged: true });
  }
  expect(await gateway.history({ type: "ack" })).toMatchObject([{ key: session.key }]);
  expect(await gateway.call("/api/v1/sessions/a:b:c/ack", { body: {} })).toMatchObject(refusal(404, "unknown_session"));
  expect(await gateway.call("/healthz", { token: null })).toEqual(
    expect.objectContaining({ status: 200, body: { ok: true } }),
  );
});

test("bad requests get an error that names the cause, and change nothing", async () => {
  const gateway = await startGateway();
  const post = (body) => gateway.call("/events", { body });
  expect(await post('{"status":')).toMatchObject(refusal(400, "invalid_json", /^body: /));
  expect(await post({ status: "done" })).toMatchObject(refusal(400, "invalid_input", /^status: "done" is not one of/));
  expect(await post("null")).toMatchObject(refusal(400, "invalid_input", /JSON object/));
  expect(await post({ status: "failed", message: "x".repeat(1 << 20) })).toMatchObject(
    refusal(413, "body_too_large", /1 MiB/),
  );
  expect(await gateway.call("/api/v1/events?limit=0")).toMatchObject(refusal(400, "invalid_input", /^limit: /));
  expect(await gateway.call("/api/v2/sessions")).toMatchObject(refusal(404, "not_found"));
  expect(await gateway.sessions()).toEqual([]);
  // As curl -d and PowerShell send it.
  const saved = await gateway.call("/events", {
    body: '\ufeff{"status":"working"}\r\n',
    headers: { "content-type": "application/x-www-form-urlencoded" },
  });
  expect(saved.status).toBe(200);
});

test("an oversized body is refused before it has all been sent, with or without a length", async () => {
  const gateway = await startGateway();
  for (const headers of [{ "content-length": 1 << 30 }, {}]) {
    const call = request(`${gateway.url}/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${gateway.token}`, ...headers },
    });
    call.write(Buffer.alloc(headers["content-length"] ? 1 : (1 << 20) + 1, " "));
    const [response] = await once(call, "response");
    expect(response.statusCode).toBe(413);
    call.destroy();
  }
});

test("requests that never finish are cut off, and meanwhile hold up nobody", async () => {
  const gateway = await startGateway();
  const head = `POST /events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${gateway.token}\r\n`;
  const stream = await fetch(`${gateway.url}/api/v1/stream`, { headers: { authorization: `Bearer ${gateway.token}` } });
  const closed = Array.from({ length: 30 }, (_, index) => {
    const socket = connect(gateway.httpPort, "127.0.0.1").resume();
    socket.write(["", head, `${head}Content-Length: 100\r\n\r\n{`][index % 3]);
    return once(socket, "close");
  });
  await gateway.report({ status: "working" });
  await Promise.all(closed);

  await gateway.report({ status: "failed" });
  let streamed = "";
  for await (const chunk of stream.body.pipeThrough(new TextDecoderStream())) {
    streamed += chunk;
    if (streamed.includes('"status":"failed"')) break;
  }
  expect(streamed).toContain('"status":"failed"');
});

test("a burst of wrong tokens is throttled, and a right one from the same address still works", async () => {
  const gateway = await startGateway();
  const statuses = [];
  for (let attempt = 0; attempt < 40; attempt++) {
    statuses.push(
      (await gateway.call("/events", { body: { status: "failed" }, token: `wrong-token-${attempt}` })).status,
    );
  }
  expect(statuses).toEqual([...Array(20).fill(401), ...Array(20).fill(429)]);
  await gateway.report({ status: "needs_attention" });
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "needs_attention" }]);
  expect(gateway.process.stderr.trim().split("\n")).toHaveLength(2);
  expect(gateway.process.stderr).not.toContain("wrong-token");
});

test("a viewer sees the board and acknowledges, and reads history only if granted", async () => {
  const gateway = await startGateway();
  const mint = async (body, token) => gateway.call("/api/v1/tokens", { body, token });
  const desk = (await mint({ name: "desk" })).body.token;
  const tablet = (await mint({ name: "tablet", history: true })).body.token;
  const statusOf = async (token, path, body) => (await gateway.call(path, { token, body })).status;

  expect(await statusOf(desk, "/api/v1/sessions")).toBe(200);
  expect(await statusOf(desk, "/api/v1/ack", { all: true })).toBe(200);
  expect([await statusOf(desk, "/api/v1/events"), await statusOf(tablet, "/api/v1/events")]).toEqual([403, 200]);
  for (const path of ["/events", "/mcp", "/api/v1/observations", "/api/v1/tokens", "/api/v1/test-alert"]) {
    expect([await statusOf(tablet, path, {}), await statusOf(null, path, {})]).toEqual([403, 401]);
  }
  for (const name of ["desk", "MB16"])
    expect(await mint({ name }, TOKENS.Studio)).toMatchObject(refusal(409, "conflict"));
});

test("a tunnel works with no setting, and another site's page is refused", async () => {
  const gateway = await startGateway();
  expect(await statusFor(gateway, { host: "beacon.example.com" })).toBe(200);
  expect(await statusFor(gateway, { host: "pi.local:8787", origin: "http://pi.local:8787" })).toBe(200);
  expect(await statusFor(gateway, { origin: "https://other.example" })).toBe("origin_not_allowed");
  expect(await statusFor(gateway, { origin: "null" })).toBe("origin_not_allowed");
  expect(await statusFor(gateway, { host: "rebound.example", origin: "http://rebound.example" })).toBe(
    "host_not_allowed",
  );
});

test("with its public name set, a page behind a tunnel works, whether or not the tunnel rewrites Host", async () => {
  const gateway = await startGateway({ ALLOWED_HOSTS: "beacon.example.com" });
  const origin = "https://beacon.example.com";
  expect(await statusFor(gateway, { host: "beacon.example.com", origin })).toBe(200);
  expect(await statusFor(gateway, { host: "localhost:8787", origin })).toBe(200);
  expect(await statusFor(gateway, { host: "other.example" })).toBe("host_not_allowed");
});
