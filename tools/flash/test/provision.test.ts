import { expect, onTestFinished, test } from "vitest";
import { makeCertificate } from "../../../gateway/test/providers/hue/certificates.ts";
import { startMosquitto } from "../../../gateway/test/providers/mqtt/upstream/mosquitto.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { COMMAND, encodeCall, encodeFrame, FRAME } from "../src/improv.ts";
import { readSetUp } from "../src/options.ts";
import { provision } from "../src/provision.ts";
import { desk, scratchFile } from "./support/desk.ts";
import { ptyToTest } from "./support/pty.ts";
import { boardOnCable, CAFE, HOME } from "./support/simulator.ts";

/** What the command does with these options. It gives the surroundings, with all that was said. */
async function setUp({ port }, { password, keepWifi, ...options }, { env = {}, ...rest } = {}) {
  const surroundings = desk({ env: { ...env, AGENTBEACON_WIFI_PASSWORD: password }, ...rest });
  const request = { ...readSetUp(options, surroundings.env), ...(keepWifi && { wifi: "keep" }) };
  await provision({ port, setUp: request }, surroundings);
  return surroundings;
}

async function statusOf({ port }) {
  const surroundings = desk();
  await provision({ port, status: true, json: true }, surroundings);
  return JSON.parse(surroundings.printed[0]);
}

/** Another broker than the gateway's takes its own login, so this machine needs no gateway. */
const ownBroker = async () => (await startMosquitto({ onTestFinished })).url.replace("//", "//display:secret@");

test("a wrong password or an unknown network says what to do, and a working board stays as it was", async () => {
  const [board, mqtt] = [await boardOnCable(), await ownBroker()];
  await setUp(board, { ...HOME, mqtt });
  await expect(setUp(board, { ssid: CAFE.ssid, password: "creme brulee", mqtt })).rejects.toThrow(
    /^"Café "Zoë"" refused the Wi-Fi password\.\nCheck it, and run `agentbeacon provision` again\.$/,
  );
  await expect(setUp(board, { ...HOME, ssid: "Home 5G", mqtt })).rejects.toThrow(
    /does not see "Home 5G"\. It sees "Home".*2\.4 GHz/s,
  );
  await expect.poll(() => statusOf(board)).toMatchObject({ ssid: "Home", link: "connected" });
});

test("names and passwords keep their spaces, quotes and accents, and a look-alike name finds its network", async () => {
  const networks = [
    { ssid: " 修复 🚀 ", password: ` "it's" $HOME \\ IMPROV\x01 ` },
    { ssid: "n".repeat(32), password: "é".repeat(32) },
    { ssid: "Zoë’s phone", password: "12345678" },
  ];
  const flags = networks.flatMap(({ ssid, password }) => ["--network", `${ssid}=${password}`]);
  const [board, mqtt] = [await boardOnCable(flags), await ownBroker()];
  for (const { ssid, password } of networks) {
    const typed = ssid.replace("’", "'").normalize("NFD");
    await setUp(board, { ssid: typed, password: `${password}\r\n`, mqtt });
    expect(await statusOf(board)).toMatchObject({ ssid, link: "connected" });
  }
});

test("with no terminal it lists the networks, joins an open one unasked, and says where a password goes", async () => {
  const [board, mqtt, surroundings] = [await boardOnCable(), await ownBroker(), desk()];
  const unnamed = provision({ port: board.port, setUp: { wifi: {}, broker: {} } }, surroundings);
  await expect(unnamed).rejects.toThrow(/not set up.*--ssid NAME/s);
  expect(surroundings.printed.join()).toMatch(/-45 dBm {2}password {2}Home\n.*Café "Zoë"\n.*open +Guest$/);
  await expect(setUp(board, { ssid: "Home", mqtt })).rejects.toThrow("AGENTBEACON_WIFI_PASSWORD");
  await expect(setUp(board, { keepWifi: true, mqtt })).rejects.toThrow("no Wi-Fi to keep");
  await setUp(board, { ssid: "Guest", mqtt });
  expect(await statusOf(board)).toMatchObject({ ssid: "Guest", stored: "both" });
});

test("a board that is on Wi-Fi but not on the broker is a failure, which --keep-wifi mends", async () => {
  const [gateway, board] = [await startGateway(), await boardOnCable()];
  const env = gateway.machineEnv();
  await expect(setUp(board, HOME)).rejects.toThrow("not connected to a gateway");
  expect((await statusOf(board)).stored).toBe("none");

  const closed = { ...HOME, mqtt: `127.0.0.1:${await freePort()}` };
  await expect(setUp(board, closed, { env, patience: { broker: 200 } })).rejects.toThrow(
    /cannot reach the broker.*firewall.*--keep-wifi/s,
  );
  const stranger = { keepWifi: true, mqtt: `mqtt://display:secret@127.0.0.1:${gateway.mqttPort}` };
  await expect(setUp(board, stranger)).rejects.toThrow(/refused the board's token/);
  const { said } = await setUp(board, { keepWifi: true, name: "hall" }, { env });
  expect(said.at(-1)).toContain("joined the broker as hall");

  await expect(setUp(board, { keepWifi: true, name: "Studio" }, { env })).rejects.toThrow("Studio");
  const { token } = (await gateway.call("/api/v1/tokens", { body: { name: "guest" } })).body;
  await expect(setUp(board, HOME, { env: { ...env, AGENTBEACON_TOKEN: token } })).rejects.toThrow("is a viewer token");
  expect((await statusOf(board)).link).toBe("connected");
});

test("a broker under a private authority is refused without --ca, and joined with it", async () => {
  const authority = makeCertificate("home");
  const { cert, key } = makeCertificate("gateway", authority, "IP:127.0.0.1");
  const tls = { TLS_CERT: scratchFile("cert", cert), TLS_KEY: scratchFile("key", key), HTTP_TLS: "off" };
  const [gateway, board] = [await startGateway(tls), await boardOnCable()];
  const env = gateway.machineEnv();
  await expect(setUp(board, HOME, { env })).rejects.toThrow(/could not set up TLS with mqtts:.*--ca FILE/s);
  await setUp(board, { ...HOME, ca: scratchFile("ca.pem", authority.cert.replaceAll("\n", "\r\n")) }, { env });
  await gateway.report({ status: "failed" });
  await board.restart();
  await board.shows({ sessions: [{ status: "failed" }] });
});

test("a silent port, another maker's firmware and a board unplugged half way are told apart", async () => {
  const [silent, foreign, loose] = [await ptyToTest(), await ptyToTest(), await ptyToTest()];
  await expect(provision({ port: silent.path, status: true }, desk({ patience: { boot: 100 } }))).rejects.toThrow(
    /no display answers.*RST.*agentbeacon flash/s,
  );
  const info = encodeFrame({ type: FRAME.result, data: encodeCall(COMMAND.info, ["ESPHome", "1", "ESP32", "plug"]) });
  foreign.input.on("data", () => foreign.send(Buffer.concat([Buffer.from("\x1b[0;32m[I] a log line, cut sh"), info])));
  await expect(statusOf({ port: foreign.path })).rejects.toThrow(/runs ESPHome, not AgentBeacon.*agentbeacon flash/s);
  loose.input.once("data", loose.unplug);
  await expect(statusOf({ port: loose.path })).rejects.toThrow(/unplugged.*Plug it in again/s);
});

test.each([
  [{ ssid: "é".repeat(17) }, /1 to 32 bytes, and this one has 34/],
  [{ ssid: "Home", password: "hunter2".repeat(10) }, /^a Wi-Fi password takes at most 64 bytes(?!.*hunter2)/s],
  [{ name: "my display" }, /^--name /],
  [{ ca: "no-such.pem" }, /^--ca: cannot read/],
])("%o is refused before any port is opened", async (options, said) => {
  await expect(setUp({ port: "no-such-port" }, options)).rejects.toThrow(said);
});
