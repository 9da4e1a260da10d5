import { expect, test } from "vitest";
import { boardNamed } from "../src/boards.ts";
import { flash } from "../src/flash.ts";
import { desk, pluggedIn, scratchFile } from "./support/desk.ts";
import { FakeChip } from "./support/fake-chip.ts";
import { APPLICATION, application, LAYOUT, mergedImage, NVS, noise, OTA_DATA } from "./support/images.ts";

const part = (bytes, { offset, size }) => bytes.subarray(offset, offset + size);
const isErased = (bytes) => bytes.equals(Buffer.alloc(bytes.length, 0xff));

/** A board that has been in use: older firmware, settings, and the second slot chosen. */
function usedChip(layout = LAYOUT) {
  const chip = new FakeChip();
  chip.flash.set(mergedImage({ layout, app: application("ESP32", "older") }));
  for (const { name, type, offset, size } of layout) if (type === 1) chip.flash.set(noise(name, size), offset);
  return chip;
}

function write(chip, image, { board, baud = 115_200, ports = pluggedIn(chip), ...rest } = {}) {
  const surroundings = desk({ ports, ...rest });
  const request = { image: scratchFile("image.bin", image), board: board && boardNamed(board), baud };
  return flash(request, surroundings).then(() => surroundings.said);
}

test("a C6 on its own USB gets that port's reset, with its watchdogs stopped first", async () => {
  const chip = new FakeChip({ model: "ESP32-C6", nativeUsb: true });
  const image = mergedImage({ chip: "ESP32-C6" });
  await write(chip, image, { board: "c6-lcd-147" });
  expect(chip.flash.subarray(0, image.length).equals(image)).toBe(true);
  expect(chip.signals).toEqual(["D1 R0", "D1 R1", "D0 R1", "D0 R0", "D0 R1", "D0 R0"]);
  expect(chip.registerWrites.slice(0, 2)).toEqual([
    [0x600b1c18, 0x50d83aa1],
    [0x600b1c00, 0],
  ]);
  expect(chip.mode).toBe("running");
});

test("an update keeps the settings that a merged image spans, and starts the new firmware", async () => {
  const chip = usedChip();
  const image = mergedImage();
  await write(chip, image);
  const expected = Buffer.from(image);
  expected.set(noise("nvs", NVS.size), NVS.offset);
  expect(chip.flash.subarray(0, image.length).equals(expected)).toBe(true);
  expect(isErased(part(chip.flash, OTA_DATA))).toBe(true);
});

test("the settings are kept wherever the image's own table puts them", async () => {
  const [settings, choice] = [
    { offset: 0xb000, size: 0x3000 },
    { offset: 0x3f0000, size: 0x2000 },
  ];
  const layout = [
    { ...LAYOUT[0], ...settings },
    { ...LAYOUT[1], ...choice },
    { ...LAYOUT[2], offset: 0x20000 },
  ];
  const chip = usedChip(layout);
  await write(chip, mergedImage({ layout }));
  expect(part(chip.flash, settings).equals(noise("nvs", settings.size))).toBe(true);
  expect(isErased(part(chip.flash, choice))).toBe(true);
  expect(chip.flash.subarray(0x20000).indexOf(application())).toBe(0);
});

test("an application alone goes where the board's own table says", async () => {
  const chip = usedChip();
  await write(chip, application());
  expect(part(chip.flash, APPLICATION).indexOf(application())).toBe(0);
  expect(part(chip.flash, NVS).equals(noise("nvs", NVS.size))).toBe(true);
  expect(isErased(part(chip.flash, OTA_DATA))).toBe(true);
});

test.each([
  [
    "another chip than the board's",
    { model: "ESP32-C6" },
    mergedImage(),
    /has an ESP32-C6, and cyd needs an ESP32.*flash it as c6-lcd-147/s,
  ],
  ["a chip that no board has", { model: "ESP32-S3" }, mergedImage(), /has an ESP32-S3.*supported boards are cyd/s],
  ["an image for another chip", {}, mergedImage({ chip: "ESP32-C6" }), /is for an ESP32-C6, and cyd has an ESP32/],
  ["too small a flash", { megabytes: 2 }, mergedImage(), /has 2 MB of flash, and the firmware needs 4 MB/],
  ["an application alone on a blank board", {}, application(), /application alone.*Use a merged image/s],
])("%s is refused before a byte is written, and the board is left running", async (_, model, image, message) => {
  const chip = new FakeChip(model);
  await expect(write(chip, image, { board: "cyd" })).rejects.toThrow(message);
  expect(isErased(chip.flash)).toBe(true);
  expect(chip.mode).toBe("running");
});

test("a byte that the flash did not take fails the MD5", async () => {
  const chip = new FakeChip();
  chip.wornByte = APPLICATION.offset;
  await expect(write(chip, mergedImage())).rejects.toThrow(/MD5.*--baud 115200/s);
});

test("a board unplugged in the middle of a write is called unplugged", async () => {
  const chip = new FakeChip();
  const ports = pluggedIn(chip);
  chip.onFlashData = ports.unplug;
  await expect(write(chip, mergedImage(), { ports })).rejects.toThrow(/unplugged.*Plug it in again/s);
});

test("a board that will not enter its loader is told about its BOOT button", async () => {
  const chip = new FakeChip();
  chip.setSignals = () => {};
  await expect(write(chip, mergedImage(), { patience: { resets: 1 } })).rejects.toThrow(
    /no ESP32 answers.*hold its BOOT/s,
  );
});

test("a cable that cannot carry the fast speed gets the image at the slow one", async () => {
  const chip = Object.assign(new FakeChip(), { fastestBaud: 115_200 });
  await write(chip, mergedImage(), { baud: 460_800 });
  expect(chip.flash.indexOf(mergedImage())).toBe(0);
});

test("firmware that does not start after the write is a failure", async () => {
  const chip = new FakeChip();
  const request = { image: scratchFile("image.bin", mergedImage()), baud: 115_200, setUp: { wifi: {}, broker: {} } };
  const surroundings = desk({ ports: pluggedIn(chip), patience: { boot: 50 } });
  await expect(flash(request, surroundings)).rejects.toThrow(/written, but has not started.*RST/s);
});
