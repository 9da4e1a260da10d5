import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { BOARDS, boardNamed } from "../src/boards.ts";
import { FIRMWARE_SOURCES } from "../src/platformio.ts";

const matches = (path, pattern) => [...readFileSync(path, "utf8").matchAll(pattern)].map((match) => match.slice(1));

test("the tool knows the firmware's boards and chips, no more and no fewer", () => {
  const firmware = matches("firmware/core/base/board.c", /\.name = "(.+?)",\s*\.chip = "(.+?)"/g);
  expect(BOARDS.map(({ name, chip }) => [name, chip.name])).toEqual(firmware);
});

test("each board is a PlatformIO environment", () => {
  expect(matches("platformio.ini", /^\[env:(.+)\]/gm).flat()).toEqual(BOARDS.map(({ name }) => name));
});

test("the package ships all that a firmware build reads", () => {
  expect(FIRMWARE_SOURCES.filter((source) => !existsSync(source))).toEqual([]);
  const listed = (source) =>
    [source, source.replace(/[^/]+(?=\.\w+$)/, "*")].some((entry) => manifest.files.includes(entry));
  expect(FIRMWARE_SOURCES.filter((source) => !listed(source))).toEqual([]);
});

test("a board's name may be in capitals, and an unknown one gets the list", () => {
  expect(boardNamed("CYD").name).toBe("cyd");
  expect(() => boardNamed("esp32")).toThrow("Use one of cyd, cyd-2usb, t-display, c6-lcd-147.");
});
