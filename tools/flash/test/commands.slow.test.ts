import { chmodSync, realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, startCli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { scratchFile } from "./support/desk.ts";
import { FakeChip } from "./support/fake-chip.ts";
import { application, mergedImage } from "./support/images.ts";
import { ptyPair, ptyToChip } from "./support/pty.ts";
import { boardInChip, boardOnCable, CAFE, HOME } from "./support/simulator.ts";

const QUESTION = { status: "needs_attention", agent: "codex", sessionId: "s1", project: "shop", message: "Deploy?" };
const SHOWN = { sessions: [{ key: "MB16:codex:s1", status: "needs_attention", message: "Deploy?" }] };
const refusal = (said) => ({ code: 1, stderr: expect.stringMatching(said) });

test("provision takes a blank board to a live session, and it is still there after a restart", async () => {
  const [gateway, board] = [await startGateway(), await boardOnCable()];
  expect((await board.status()).screen).toMatch(/not.set.up/);
  const { code, stdout, stderr } = await gateway.cli(["provision", "--port", board.port, "--ssid", CAFE.ssid], {
    env: { AGENTBEACON_WIFI_PASSWORD: CAFE.password },
  });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/joined the broker as display-[0-9a-f]{6}/)]);
  expect(stderr).toContain("Warning: a board will probably not reach 127.0.0.1");
  expect(stdout + stderr).not.toMatch(/brûlée|abt_/);
  const { subscribers } = (await gateway.call("/api/v1/health")).body;
  expect(subscribers).toMatchObject([{ name: expect.stringMatching(/^display-/) }]);

  await gateway.report(QUESTION);
  await board.shows(SHOWN);
  await board.restart();
  await board.shows(SHOWN);
  await gateway.report({ ...QUESTION, status: "completed" });
  await board.shows({ sessions: [{ status: "completed" }] });
});

test("at a terminal it offers the networks, and the typed password is never shown", async () => {
  const [gateway, board] = [await startGateway(), await boardOnCable()];
  const terminal = startCli(["provision", "--port", board.port, "--mqtt", "127.0.0.1"], {
    env: gateway.machineEnv(),
    before: ["sh", "-c", 'exec script -qec "stty cols 120; $*" /dev/null', "sh"],
  });
  await expect.poll(() => terminal.stdout).toMatch(/Which network.*Home.*Café "Zoë".*open +Guest/s);
  terminal.child.stdin.write("\r");
  await expect.poll(() => terminal.stdout).toContain('Password for "Home"');
  terminal.child.stdin.write(`${HOME.password}\r`);
  const { code, stdout } = await terminal.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining("joined the broker")]);
  expect(stdout).not.toContain("correct");
});

test("flash writes a new board byte for byte, resets it and sets it up, and an update keeps its settings", async () => {
  const [gateway, chip] = [await startGateway(), new FakeChip()];
  const [board, { path, env }] = [await boardInChip(chip), await ptyToChip(chip)];
  const flash = (image, ...flags) =>
    gateway.cli(["flash", "--board", "cyd", "--port", path, "--image", scratchFile("image.bin", image), ...flags], {
      env: { ...env, AGENTBEACON_WIFI_PASSWORD: HOME.password },
    });

  const first = await flash(mergedImage(), "--ssid", HOME.ssid);
  expect(first).toMatchObject({ code: 0, stderr: expect.stringMatching(/Writing… 100%.*MD5.*joined the broker/s) });
  expect(chip.flash.indexOf(mergedImage())).toBe(0);
  const [intoLoader, intoFirmware] = [
    ["D0 R1", "D1 R0", "D0 R0"],
    ["D0 R1", "D0 R0"],
  ];
  // A chip that is slow to answer is reset once more.
  expect(chip.signals.join()).toMatch(new RegExp(`^(${intoLoader},)+${intoFirmware}$`));
  await gateway.report(QUESTION);
  await board.shows(SHOWN);

  const newer = mergedImage({ app: application("ESP32", "newer") });
  expect(await flash(newer)).toMatchObject({ code: 0, stderr: expect.stringContaining("It kept its settings.") });
  expect(chip.flash.indexOf(newer)).toBe(0);
});

test("on a port that refuses a break, flash still resets the chip, writes it and sets it up", async () => {
  const [gateway, chip] = [await startGateway(), new FakeChip({ model: "ESP32-C6" })];
  const [board, { path, env }] = [await boardInChip(chip), await ptyToChip(chip, "NO_BREAK")];
  const image = mergedImage({ chip: "ESP32-C6" });
  const flashed = await gateway.cli(
    ["flash", "--port", path, "--image", scratchFile("c6.bin", image), "--ssid", "Guest"],
    { env },
  );
  expect(flashed).toMatchObject({ code: 0, stderr: expect.stringMatching(/MD5.*joined the broker/s) });
  expect(flashed.stderr).not.toMatch(/BOOT|RST/);
  expect(chip.flash.indexOf(image)).toBe(0);
  await board.shows({ screen: "idle" });
});

test("on a port that does not read, provision says that nothing answers, and ends", async () => {
  const { path, env } = await ptyToChip(new FakeChip(), "NEVER_READS");
  const refused = await cli(["provision", "--port", path, "--status"], {
    env,
    before: ["timeout", "-s", "KILL", "60"],
  });
  expect(refused).toMatchObject(refusal(/no display answers/));
});

test("the screen's settings are stored, the pattern is not, and erase forgets them", async () => {
  const board = await boardOnCable();
  const provision = async (...flags) => {
    const { stdout } = await cli(["provision", "--port", board.port, "--json", ...flags]);
    return JSON.parse(stdout);
  };
  const look = { rotation: 270, order: "rgb", invert: true, brightness: 40 };
  const flags = ["--rotation", "270", "--color-order", "rgb", "--invert", "--brightness", "40%", "--test-pattern"];
  expect(await provision(...flags)).toMatchObject({ firmware: "AgentBeacon", board: "cyd", ...look });
  expect((await board.status()).screen).toMatch(/pattern/);
  await board.restart();
  expect((await board.status()).screen).not.toMatch(/pattern/);
  expect(await provision("--no-invert")).toMatchObject({ ...look, invert: false });
  expect(await provision("--erase")).toMatchObject({ stored: "none", rotation: 0, order: "bgr" });
});

test("--log shows what the board says as it starts, and ends when it is unplugged", async () => {
  const board = await boardOnCable();
  const log = startCli(["provision", "--port", board.port, "--log"]);
  await expect.poll(() => log.stderr).toContain("Showing the log");
  await board.restart();
  await expect.poll(() => log.stdout).toContain("AgentBeacon");
  await board.unplug();
  expect(await log.ended).toMatchObject(refusal(/unplugged.*Plug it in again/s));
});

test("a port that the person may not open says which group to join", async () => {
  const { computer } = await ptyPair();
  chmodSync(realpathSync(computer), 0);
  // Root opens anything, unless it gives that right up.
  const before = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : [];
  const refused = await cli(["provision", "--port", computer, "--status"], { before });
  expect(refused).toMatchObject(refusal(/no permission to open.*dialout/s));
});

test("where serialport cannot load the gateway runs, and only provision says so", async () => {
  const hooks = `export const resolve = (name, context, next) =>
    name.includes("serialport") ? Promise.reject(new Error("No native build was found")) : next(name, context);`;
  const register = `require("node:module").register("file://${scratchFile("hooks.mjs", hooks)}");`;
  const before = ["env", `NODE_OPTIONS=--import=${scratchFile("register.cjs", register)}`];
  const gateway = await startGateway({}, { before });
  await gateway.report(QUESTION);
  expect(await gateway.sessions()).toHaveLength(1);
  const refused = await cli(["provision", "--port", (await ptyPair()).computer, "--status"], { before });
  expect(refused).toMatchObject(refusal(/serialport package cannot load.*No native build.*--include=optional/s));
});
