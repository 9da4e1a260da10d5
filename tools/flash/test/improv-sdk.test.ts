import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { ptyToTest } from "./support/pty.ts";
import { CAFE, startSimulator } from "./support/simulator.ts";

/** The SDK is published for bundlers only. */
async function loadSdk() {
  const outfile = join(scratchFolder(), "sdk.mjs");
  await build({ entryPoints: ["improv-wifi-serial-sdk/dist/serial.js"], bundle: true, format: "esm", outfile });
  return import(outfile);
}

test("the official Improv client scans, is told of a wrong password, and gives the simulator its Wi-Fi", async () => {
  const { ImprovSerial } = await loadSdk();
  const { path, input, send } = await ptyToTest();
  const board = await startSimulator(path);
  const complaints = [];

  async function connect() {
    const port = {
      readable: new ReadableStream({
        start: (stream) => void input.on("data", (bytes) => stream.enqueue(bytes)),
        cancel: () => void input.removeAllListeners("data"),
      }),
      writable: new WritableStream({ write: (bytes) => void send(bytes) }),
    };
    const client = new ImprovSerial(port, { log() {}, debug() {}, error: (said) => complaints.push(said) });
    onTestFinished(() => client.close());
    await client.initialize(20_000);
    return client;
  }

  const [READY, PROVISIONED] = [2, 4];
  const client = await connect();
  expect(client.info).toMatchObject({ firmware: "AgentBeacon", chipFamily: "ESP32", name: "cyd" });
  expect(client.state).toBe(READY);
  expect(await client.scan()).toEqual([
    { name: CAFE.ssid, rssi: -48, secured: true },
    { name: "Guest", rssi: -51, secured: false },
    { name: "Home", rssi: -45, secured: true },
  ]);
  await expect(client.provision(CAFE.ssid, "wrong")).rejects.toBe("UNABLE_TO_CONNECT");
  await client.provision(CAFE.ssid, CAFE.password);
  expect(client.state).toBe(PROVISIONED);
  await client.close();

  await board.restart();
  const later = await connect();
  await expect.poll(() => later.requestCurrentState().then(() => later.state)).toBe(PROVISIONED);
  // A first request that is slow to be answered is sent again, and its second answer is then one too many.
  expect(complaints.filter((said) => !said.startsWith("Received result"))).toEqual([]);
});
