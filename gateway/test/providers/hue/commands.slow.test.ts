import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { startCli } from "../../../../test/support/cli.ts";
import { Bridge } from "../../../src/providers/hue/bridge.ts";
import { findChoosable, readCatalogue } from "../../../src/providers/hue/catalogue.ts";
import { pair, withBridge } from "../../../src/providers/hue/pairing.ts";
import { makeCertificate } from "./certificates.ts";
import { BRIDGE_ID, ROOT, SIGNED } from "./fake-bridge.ts";
import { homeWithBridge, pairedHome, shows } from "./paired-home.ts";
import { seen } from "./room.ts";

const refusal = (said) => ({ code: 1, stdout: "", stderr: expect.stringMatching(said) });

test("hue pair offers an unknown certificate's fingerprint, counts down for the button, and keeps the key private", async () => {
  const { bridge, env, files, hue } = await homeWithBridge();
  const refused = await hue("pair", "--bridge", `127.0.0.1:${bridge.port}`);
  expect(refused).toMatchObject(refusal(/not signed by Hue/));
  expect(bridge.requests).toEqual([]);

  const offered = /`agentbeacon (.*)`/.exec(refused.stderr)[1].split(" ");
  const pairing = startCli(offered, { env });
  await expect.poll(() => pairing.stderr).toMatch(/Press the round link button .* \d+s left/);
  bridge.buttonPressed = true;
  const { code, stdout, stderr } = await pairing.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Paired with bridge ${BRIDGE_ID}`)]);
  const { key } = files.setup.read().bridge;
  expect(bridge.keys).toContain(key);
  expect(stdout + stderr).not.toContain(key);
  expect(statSync(files.setup.path).mode & 0o777).toBe(0o600);
});

test("pairing again keeps the choice, and needs no button while the key works", async () => {
  const { bridge, hue } = await pairedHome();
  const address = `127.0.0.1:${bridge.port}`;
  const { stdout } = await hue("pair", "--bridge", address, "--fingerprint", SIGNED.fingerprint, "--json");
  expect(JSON.parse(stdout)).toMatchObject({ id: BRIDGE_ID, address, use: [{ name: "Desk" }] });
});

test("a bridge signed by Hue needs no fingerprint, and one that only claims its id never gets its key", async () => {
  const { bridge } = await homeWithBridge();
  const options = { endpoint: { host: "127.0.0.1", port: bridge.port }, roots: [ROOT.cert], waitMs: 0, countdown() {} };
  await expect(pair(options)).rejects.toThrow("the link button was not pressed");
  bridge.buttonPressed = true;
  const previous = await pair(options);
  expect(bridge.keys).toContain(previous.key);

  const claimant = makeCertificate(BRIDGE_ID);
  bridge.present(claimant);
  const endpoint = { ...options.endpoint, fingerprint: claimant.fingerprint };
  expect((await pair({ ...options, endpoint, previous })).key).not.toBe(previous.key);
  expect(bridge.requests.filter((request) => request.includes("/clip/"))).toEqual([]);
});

test("hue use chooses and ties lights, hue lights shows that, and --none drops them", async () => {
  const { bridge, desk, hue, files } = await pairedHome({ chosen: false });
  bridge.addGroup("room", "Study", [desk, bridge.addLight("Zoë’s shelf", "white")]);
  bridge.addGroup("zone", "Upstairs", [bridge.addLight("Fan", "plug")]);
  expect((await hue("use", "study")).stdout).toBe('The room "Study" shows every session.\n');
  await hue("use", "zoë's shelf", "--machine", "Studio", "--project", "shop", "--add");
  expect((await hue("lights")).stdout.split("\n")).toEqual([
    "light  colour     Desk",
    "light  white      Zoë’s shelf  (shows project shop on machine Studio)",
    "light  on/off     Fan",
    "room   2 lights   Study  (shows every session)",
    "zone   1 light    Upstairs",
    "",
  ]);
  await bridge.stop();
  expect((await hue("use", "--none", "--json")).stdout).toBe("[]\n");
  expect(files.setup.read().use).toEqual([]);
});

test("a name that is unknown, means two things or holds no light says what to give instead", async () => {
  const { bridge, desk, files } = await pairedHome();
  const room = bridge.addGroup("room", "Desk", [desk]);
  bridge.addGroup("zone", "Attic", []);
  const catalogue = await withBridge(new Bridge(files.setup.read().bridge), readCatalogue);
  expect(() => findChoosable(catalogue, "Hall")).toThrow('It has: "Desk", "Desk", "Attic"');
  expect(() => findChoosable(catalogue, "desk")).toThrow('"light:Desk" or "room:Desk"');
  expect(() => findChoosable(catalogue, "Attic")).toThrow("has no lights");
  expect(findChoosable(catalogue, "room:desk").id).toBe(room.id);
});

test("hue test shows each colour, and puts the light back also after Ctrl-C", async () => {
  const { bridge, desk, env, hue } = await pairedHome();
  const before = structuredClone(desk);
  const colours = [];
  bridge.on("command", () => colours.push(seen(desk)));
  expect(await hue("test", "--each", "0")).toMatchObject({ code: 0, stdout: expect.stringContaining("as they were") });
  expect(colours).toEqual(["amber", "red", "green", "blue", "violet", "white", "off"]);
  expect(desk).toEqual(before);

  const slow = startCli(["hue", "test", "--each", "5m"], { env });
  await shows(desk, "amber");
  slow.child.kill("SIGINT");
  await slow.ended;
  expect(desk).toEqual(before);
});

test("with no bridge paired, or a revoked key, a command says what to run", async () => {
  expect(await (await homeWithBridge()).hue("lights")).toMatchObject(refusal(/no Hue bridge is paired.*hue pair/));
  const { bridge, hue } = await pairedHome();
  bridge.keys.clear();
  expect(await hue("test")).toMatchObject(refusal(/no longer accepts .* key.*hue pair/));
});
