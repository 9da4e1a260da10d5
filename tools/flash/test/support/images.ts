import { createHash } from "node:crypto";

// Firmware images in ESP-IDF's formats. test/interop/esptool.test.ts has Python's esptool vouch for them.

const CHIPS = {
  ESP32: { id: 0, bootloader: 0x1000, data: 0x3f400020 },
  "ESP32-C6": { id: 13, bootloader: 0, data: 0x42000020 },
  "ESP32-S3": { id: 9, bootloader: 0, data: 0x3c000020 },
};

export const NVS = { offset: 0x9000, size: 0x4000 };
export const OTA_DATA = { offset: 0xd000, size: 0x2000 };
export const APPLICATION = { offset: 0x10000, size: 0x1f0000 };
export const LAYOUT = [
  { name: "nvs", type: 1, subtype: 2, ...NVS },
  { name: "otadata", type: 1, subtype: 0, ...OTA_DATA },
  { name: "ota_0", type: 0, subtype: 0x10, ...APPLICATION },
  { name: "ota_1", type: 0, subtype: 0x11, offset: 0x200000, size: 0x1f0000 },
];

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

/** Bytes that do not compress, among them those that SLIP escapes. */
export function noise(seed, length) {
  return createHash("shake256", { outputLength: length }).update(seed).digest();
}

function program(chip, segments) {
  const header = Buffer.alloc(24);
  header.set([0xe9, segments.length, 2, 0x20]);
  header.writeUInt16LE(CHIPS[chip].id, 12);
  header[23] = 1;
  const body = Buffer.concat([
    header,
    ...segments.flatMap((bytes, i) => [words(CHIPS[chip].data + (i << 16), bytes.length), bytes]),
  ]);
  const checksum = Buffer.concat(segments).reduce((sum, byte) => sum ^ byte, 0xef);
  const whole = Buffer.concat([body, Buffer.alloc(15 - (body.length % 16)), Buffer.of(checksum)]);
  return Buffer.concat([whole, createHash("sha256").update(whole).digest()]);
}

export function bootloader(chip = "ESP32") {
  return program(chip, [noise("bootloader", 3000)]);
}

export function application(chip = "ESP32", seed = "application", length = 40_000) {
  return program(chip, [Buffer.concat([words(0xabcd5432), Buffer.alloc(252)]), noise(seed, length)]);
}

export function partitionTable(layout = LAYOUT) {
  const entries = Buffer.concat(
    layout.flatMap(({ name, type, subtype, offset, size }) => [
      Buffer.of(0xaa, 0x50, type, subtype),
      words(offset, size),
      Buffer.from(name.padEnd(20, "\0")),
    ]),
  );
  const table = Buffer.alloc(0xc00, 0xff);
  table.set(entries);
  table.set([0xeb, 0xeb], entries.length);
  table.set(createHash("md5").update(entries).digest(), entries.length + 16);
  return table;
}

/** As `esptool merge-bin` makes it: from offset 0, with the gaps erased. */
export function mergedImage({ chip = "ESP32", layout = LAYOUT, app = application(chip) } = {}) {
  const { offset } = layout.find(({ type }) => type === 0);
  const image = Buffer.alloc(offset + app.length, 0xff);
  image.set(bootloader(chip), CHIPS[chip].bootloader);
  image.set(partitionTable(layout), 0x8000);
  image.set(app, offset);
  return image;
}
