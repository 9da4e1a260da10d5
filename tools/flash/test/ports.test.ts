import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { findPort, following, withLine } from "../src/ports.ts";
import { explainOpenFailure, openLine, PortMissing } from "../src/serial-line.ts";
import { desk, scratchFile } from "./support/desk.ts";
import { ptyToTest } from "./support/pty.ts";

const builtIn = { path: "/dev/ttyS0" };
const zigbee = { path: "/dev/ttyACM0", vendorId: "1cf1", productId: "0030" };
const cyd = { path: "/dev/ttyUSB0", vendorId: "1A86", productId: "7523" };
const c6 = { path: "/dev/ttyACM1", vendorId: "303a", productId: "1001" };

const find = (listed, { named, answers } = {}) =>
  findPort({ list: async () => listed }, named, desk({ answers }).terminal);

test("the one board among other ports is found by its USB id", async () => {
  expect(await find([builtIn, zigbee, cyd])).toEqual(cyd);
});

test("of several boards the person chooses, and a script is told to", async () => {
  expect(await find([cyd, c6], { answers: ["ttyACM1"] })).toEqual(c6);
  await expect(find([cyd, c6])).rejects.toThrow(/ttyUSB0 \(CH340\), \/dev\/ttyACM1.*--port/s);
});

test("with no board, an unknown USB port is named but not touched", async () => {
  await expect(find([builtIn, zigbee])).rejects.toThrow(
    /found no board.*carries data.*If it is \/dev\/ttyACM0, say so/s,
  );
});

test("a named port keeps its USB id, and works where ports cannot be listed", async () => {
  expect(await find([cyd, c6], { named: c6.path })).toEqual(c6);
  const ports = { list: () => Promise.reject(new Error("spawn udevadm ENOENT")) };
  expect(await findPort(ports, "COM7", desk().terminal)).toEqual({ path: "COM7" });
  await expect(findPort(ports, undefined, desk().terminal)).rejects.toThrow(/udevadm.*--port/s);
});

test("a port that leaves the bus at a reset is waited for", async () => {
  let tries = 0;
  const open = async (path) => (tries++ ? { path, close: async () => {} } : Promise.reject(new PortMissing("gone")));
  expect(await withLine({ open }, "COM7", 60_000, async ({ path }) => path)).toBe("COM7");
});

test("a board that comes back under another path is found, and never a stick that was there beside it", async () => {
  const twin = { ...cyd, path: "/dev/ttyUSB1" };
  let listed = [twin, cyd];
  const ports = await following({ list: async () => listed, open: async (path) => path }, cyd, undefined);
  listed = [twin, { ...c6, path: cyd.path }];
  await expect(ports.open(cyd.path)).rejects.toThrow(PortMissing);
  listed = [twin, { ...cyd, path: "/dev/ttyUSB2" }];
  expect(await ports.open(cyd.path)).toBe("/dev/ttyUSB2");
});

test("a port that another program holds is called busy, and is free again once closed", async () => {
  const { path } = await ptyToTest();
  const monitor = await openLine(path);
  await expect(openLine(path)).rejects.toThrow(/is busy.*Close any serial monitor/s);
  await monitor.close();
  await (await openLine(path)).close();
});

test("a missing port, and a file that is no port, each say what to do", async () => {
  await expect(openLine(join(scratchFolder(), "ttyUSB0"))).rejects.toThrow(/there is no port.*Plug the board in/s);
  await expect(openLine(scratchFile("image.bin", "x"))).rejects.toThrow(/as a serial port.*Leave out --port/s);
});

test("an unplugged port is noticed with nothing being sent", async () => {
  const { path, unplug } = await ptyToTest();
  const line = await openLine(path);
  await Promise.all([once(line.lost, "abort"), unplug()]);
  expect(line.lost.reason.message).toMatch(/unplugged/);
  await line.close();
});

test.each([
  ["linux", "Error: Permission denied, cannot open /dev/ttyUSB0", /no permission.*usermod -aG dialout/s],
  ["darwin", "Error: Resource busy, cannot open /dev/cu.usbserial-10", /is busy/],
  ["win32", "Opening COM3: Access denied", /is busy/],
  ["win32", "Opening COM3: File not found", /there is no port/],
])("on %s, %j is put in plain words", (platform, cause, message) => {
  expect(explainOpenFailure("port", new Error(cause), platform).message).toMatch(message);
});
