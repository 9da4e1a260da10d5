import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { cli, scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { prefixed } from "../../../test/support/world.ts";
import { readSettings } from "../../src/settings.ts";
import { makeCertificate } from "../providers/hue/certificates.ts";

const authority = makeCertificate("Home authority");
const ofLoopback = makeCertificate("gateway", authority, "IP:127.0.0.1");
const ofPi = makeCertificate("gateway", authority, "DNS:pi.local");

function saved(text) {
  const path = join(scratchFolder(), "file.pem");
  writeFileSync(path, text);
  return path;
}

const filesOf = ({ cert, key }) => ({ TLS_CERT: saved(cert), TLS_KEY: saved(key) });

test("with a certificate, reports, MQTT and WebSockets all go over TLS, and nothing is served in the clear", async () => {
  const gateway = await startGateway(filesOf(ofLoopback));
  const { httpPort, mqttPort, token } = gateway;
  const [url, ca] = [`https://127.0.0.1:${httpPort}`, saved(authority.cert)];
  expect(JSON.parse(gateway.process.stdout)).toMatchObject({ http: url, mqtt: `mqtts://127.0.0.1:${mqttPort}` });

  const untrusting = await gateway.cli(["report", "failed"], { env: { AGENTBEACON_URL: url } });
  expect(untrusting).toMatchObject({ code: 1, stderr: expect.stringContaining("certificate") });
  const env = { AGENTBEACON_URL: url, NODE_EXTRA_CA_CERTS: ca };
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "s1", last_assistant_message: "Done." });
  await gateway.cli(["hook", "claude-code"], { env, input });
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "completed", text: "Done." }]);

  const login = `-h 127.0.0.1 -p ${mqttPort} -u MB16 -P ${token} -t agentbeacon/v1/summary -C 1 -W 30`.split(" ");
  const { stdout } = await promisify(execFile)("mosquitto_sub", [...login, "--cafile", ca]);
  expect(JSON.parse(stdout).status).toBe("completed");

  const options = { username: "MB16", password: token, ca: authority.cert, reconnectPeriod: 0 };
  const client = await mqtt.connectAsync(`wss://127.0.0.1:${httpPort}/mqtt`, options, false);
  const [[, payload]] = await Promise.all([once(client, "message"), client.subscribeAsync("agentbeacon/v1/summary")]);
  await client.endAsync();
  expect(JSON.parse(payload).status).toBe("completed");

  await expect(gateway.sessions()).rejects.toThrow("fetch failed");
  await expect(gateway.subscribe()).rejects.toThrow();
  expect(gateway.process.child.exitCode).toBeNull();
});

test("behind a tunnel, HTTP stays plain while MQTT takes TLS, and a display is told so", async () => {
  const gateway = await startGateway({ ...filesOf(ofLoopback), HTTP_TLS: "off" });
  expect((await gateway.call("/api/v1/whoami")).body.mqtt).toEqual({ port: gateway.mqttPort, tls: true });
  const subscriber = await gateway.subscribe("#", { protocol: "mqtts", ca: authority.cert });
  await expect.poll(() => subscriber.latest.has("agentbeacon/v1/summary")).toBe(true);
  expect((await cli(["health"], { env: gateway.env })).code).toBe(0);
});

test("MQTT can stay plain, and the health check copes with a certificate that names only the Pi", async () => {
  const gateway = await startGateway({ ...filesOf(ofPi), MQTT_TLS: "off" });
  const subscriber = await gateway.subscribe();
  await expect.poll(() => subscriber.latest.has("agentbeacon/v1/summary")).toBe(true);

  const well = await cli(["health", "--json"], { env: gateway.env });
  expect([well.code, JSON.parse(well.stdout)]).toEqual([0, { ok: true, url: `https://127.0.0.1:${gateway.httpPort}` }]);
  await gateway.stop();
  const stopped = await cli(["health"], { env: gateway.env });
  expect(stopped).toMatchObject({ code: 1, stderr: expect.stringContaining("no gateway answers") });
});

test("a client that never finishes its handshake is dropped, and does not keep the gateway from stopping", async () => {
  const gateway = await startGateway(filesOf(ofLoopback));
  for (const port of [gateway.httpPort, gateway.mqttPort]) {
    const socket = connect(port, "127.0.0.1").on("error", () => socket.destroy());
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
  }
  await gateway.subscribe("#", { protocol: "mqtts", ca: authority.cert });
  void gateway.stop();
  await expect.poll(() => gateway.process.child.exitCode).toBe(0);
});

test.each([
  ["only a certificate", () => ({ TLS_CERT: saved(ofPi.cert) }), /TLS_KEY: it is not set/],
  ["a missing file", () => ({ ...filesOf(ofPi), TLS_KEY: join(scratchFolder(), "no.pem") }), /TLS_KEY: there is no/],
  ["another certificate's key", () => filesOf({ ...ofPi, key: ofLoopback.key }), /not a certificate and its key/],
  ["the two files swapped", () => filesOf({ cert: ofPi.key, key: ofPi.cert }), /not a certificate and its key/],
  ["an empty key file", () => filesOf({ ...ofPi, key: "" }), /TLS_KEY: .* is empty/],
  ["an empty certificate file", () => filesOf({ ...ofPi, cert: "" }), /TLS_CERT: .* is empty/],
  ["TLS switched on, and no certificate", () => ({ MQTT_TLS: "true" }), /TLS_CERT: it is not set/],
])("with %s, the gateway does not start, and names the setting", (_what, settings, message) => {
  expect(() => readSettings(prefixed(settings()))).toThrow(message);
});

test("a certificate and its key may be one file, saved on Windows", () => {
  const both = saved(`\ufeff${(ofPi.cert + ofPi.key).replaceAll("\n", "\r\n")}`);
  expect(readSettings(prefixed({ TLS_CERT: both, TLS_KEY: both })).tls).toMatchObject({ http: true, mqtt: true });
});
