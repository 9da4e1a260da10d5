import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { UserError } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { parseImage, readImage } from "../src/image.ts";
import { scratchFile } from "./support/desk.ts";
import { APPLICATION, application, bootloader, LAYOUT, mergedImage } from "./support/images.ts";

const image = mergedImage({ app: application("ESP32", "small", 2000) });

function flipped(at, bit = 0) {
  const copy = Buffer.from(image);
  copy[at] ^= 1 << bit;
  return copy;
}

test.each([
  ["an empty file", Buffer.alloc(0), /not an ESP32 firmware image/],
  ["a web page saved in its place", Buffer.from("<!doctype html>"), /not an ESP32 firmware image/],
  ["a packed image", gzipSync(image), /not an ESP32 firmware image.*unpacked/s],
  ["a bootloader alone", bootloader(), /no partition table/],
  ["a download that broke off", image.subarray(0, -40), /application is cut short.*Download or build it again/s],
  ["one that broke off before the application", image.subarray(0, 0xa000), /application is missing/],
  ["a damaged application", flipped(APPLICATION.offset + 500), /application fails its checksum/],
  ["a damaged header", flipped(APPLICATION.offset + 5), /application fails its SHA-256/],
  ["a damaged bootloader", flipped(0x1100), /bootloader fails its checksum/],
  ["a damaged partition table", flipped(0x8006), /partition table is damaged/],
  [
    "settings that share a sector",
    mergedImage({ layout: [{ ...LAYOUT[0], size: 0x800 }, LAYOUT[2]] }),
    /table is damaged/,
  ],
  ["an image for an unsupported chip", mergedImage({ chip: "ESP32-S3" }), /chip other than the ESP32 or ESP32-C6/],
])("%s is refused with its cause", (_, bytes, message) => {
  expect(() => parseImage("image.bin", bytes)).toThrow(message);
});

test("an image that begins at its bootloader means the same as one from offset 0", () => {
  expect(parseImage("image.bin", image.subarray(0x1000)).bytes.equals(image)).toBe(true);
});

test("no cut, and no flipped bit in the application's code, gets past", () => {
  const cut = fc.nat(image.length - 1).map((length) => image.subarray(0, length));
  const code = fc.integer({ min: APPLICATION.offset + 24, max: image.length - 1 });
  const damaged = fc.oneof(
    cut,
    fc.tuple(code, fc.nat(7)).map(([at, bit]) => flipped(at, bit)),
  );
  fc.assert(
    fc.property(damaged, (bytes) => void expect(() => parseImage("image.bin", bytes)).toThrow(UserError)),
    { seed: 1, numRuns: 200 },
  );
});

test("a missing path, a folder and a huge file are refused unread", () => {
  const huge = scratchFile("disk.img", "");
  truncateSync(huge, 2 ** 30);
  expect(() => readImage(`${huge}.missing`)).toThrow(/cannot read the image.*ENOENT/);
  expect(() => readImage(scratchFolder())).toThrow(/one file of at most 16 MB/);
  expect(() => readImage(huge)).toThrow(/one file of at most 16 MB/);
});
