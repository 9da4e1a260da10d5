import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "@agentbeacon/contract";
import { CHIPS, type Chip } from "./boards.ts";
import { firstApplication, type Partition, readPartitions, startsWithTable, TABLE_OFFSET } from "./partition-table.ts";
import { checkProgram, isApplication, startsWithProgram } from "./program.ts";

const LARGEST_IMAGE_BYTES = 16 << 20;
const ERASED = 0xff;

export interface Region {
  offset: number;
  bytes: Buffer;
}

/** A checked firmware image. */
export interface Image {
  name: string;
  chip: Chip;
  /** The flash from offset 0, or an application alone. */
  bytes: Buffer;
  /** Null for an application alone, which goes where the board's own table says. */
  partitions: Partition[] | null;
}

function corrupt(name: string, fault: string): UserError {
  return new UserError(`${name} is corrupt: ${fault}. Nothing was written.\nDownload or build it again.`);
}

function chipOf(name: string, part: string, bytes: Buffer): Chip {
  const checked = checkProgram(bytes);
  if ("fault" in checked) throw corrupt(name, `its ${part} ${checked.fault}`);
  const chip = CHIPS.find(({ imageId }) => imageId === checked.chipId);
  if (chip) return chip;
  const known = CHIPS.map((each) => each.name).join(" or ");
  throw new UserError(`${name} is for a chip other than the ${known}.\nUse the image that is named after your board.`);
}

function layoutOf(name: string, table: Buffer): { partitions: Partition[]; application: Partition } {
  const partitions = readPartitions(table);
  const application = partitions && firstApplication(partitions);
  if (!application) throw corrupt(name, "its partition table is damaged");
  return { partitions, application };
}

function mergedImage(name: string, bytes: Buffer): Image {
  const { partitions, application } = layoutOf(name, bytes.subarray(TABLE_OFFSET));
  const chip = chipOf(name, "application", bytes.subarray(application.offset, application.offset + application.size));
  if (chipOf(name, "bootloader", bytes.subarray(chip.bootloaderOffset, TABLE_OFFSET)) !== chip) {
    throw corrupt(name, "its bootloader and its application are for different chips");
  }
  return { name, chip, bytes, partitions };
}

function merge(regions: Region[]): Buffer {
  const flash = Buffer.alloc(Math.max(...regions.map(({ offset, bytes }) => offset + bytes.length)), ERASED);
  for (const { offset, bytes } of regions) flash.set(bytes, offset);
  return flash;
}

export function parseImage(name: string, bytes: Buffer): Image {
  if (isApplication(bytes)) return { name, chip: chipOf(name, "application", bytes), bytes, partitions: null };
  // A merged image starts at 0, or at its bootloader.
  for (const offset of new Set([0, ...CHIPS.map(({ bootloaderOffset }) => bootloaderOffset)])) {
    if (startsWithTable(bytes.subarray(TABLE_OFFSET - offset))) return mergedImage(name, merge([{ offset, bytes }]));
  }
  if (CHIPS.some(({ bootloaderOffset }) => startsWithProgram(bytes.subarray(bootloaderOffset)))) {
    throw corrupt(name, "it has a bootloader but no partition table");
  }
  throw new UserError(
    `${name} is not an ESP32 firmware image. Nothing was written.\nUse the .bin file that is named after your board, unpacked, or leave out --image to build one.`,
  );
}

function readImageFile(path: string): Buffer {
  try {
    const file = statSync(path);
    if (file.isFile() && file.size <= LARGEST_IMAGE_BYTES) return readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read the image (${messageOf(error)}).\nCheck the path.`);
  }
  throw new UserError(`${path} is not a firmware image, which is one file of at most 16 MB.\nCheck the path.`);
}

export function readImage(path: string): Image {
  return parseImage(path, readImageFile(path));
}

/** Merges the three files that PlatformIO leaves in a build folder. */
export function readBuild(folder: string, chip: Chip): Image {
  const table = readImageFile(join(folder, "partitions.bin"));
  const regions = [
    { offset: chip.bootloaderOffset, bytes: readImageFile(join(folder, "bootloader.bin")) },
    { offset: TABLE_OFFSET, bytes: table },
    { offset: layoutOf(folder, table).application.offset, bytes: readImageFile(join(folder, "firmware.bin")) },
  ];
  return mergedImage(folder, merge(regions));
}

/**
 * Erases the record of which application slot to start. An update over the air may have chosen the second slot, and the
 * chip would then go on starting the old firmware.
 */
function blankBootChoice(partitions: Partition[]): Region[] {
  return partitions
    .filter(({ role }) => role === "boot-choice")
    .map(({ offset, size }) => ({ offset, bytes: Buffer.alloc(size, ERASED) }));
}

/** A merged image without the settings partition. The image has only padding there, which would erase the settings. */
export function regionsAroundSettings(flash: Buffer, partitions: Partition[]): Region[] {
  const regions: Region[] = [];
  let offset = 0;
  for (const kept of partitions.filter(({ role }) => role === "settings")) {
    regions.push({ offset, bytes: flash.subarray(offset, kept.offset) });
    offset = kept.offset + kept.size;
  }
  regions.push({ offset, bytes: flash.subarray(offset) });
  const beyond = blankBootChoice(partitions).filter((region) => region.offset >= flash.length);
  return [...regions.filter(({ bytes }) => bytes.length > 0), ...beyond];
}

/** Where an application alone goes, on a board that has this partition table. */
export function regionsOfApplication({ name, bytes }: Image, table: Buffer): Region[] {
  const partitions = readPartitions(table) ?? [];
  const application = firstApplication(partitions);
  if (!application || application.size < bytes.length) {
    throw new UserError(
      `${name} is an application alone, and the board has no partition that holds it. Nothing was written.\nUse a merged image, or leave out --image to build one.`,
    );
  }
  return [{ offset: application.offset, bytes }, ...blankBootChoice(partitions)];
}
