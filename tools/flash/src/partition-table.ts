import { createHash } from "node:crypto";

const SECTOR_BYTES = 0x1000;
export const TABLE_OFFSET = 0x8000;
export const TABLE_BYTES = 0xc00;

const ENTRY_BYTES = 32;
const ENTRY_MAGIC = 0x50aa;
const DIGEST_MAGIC = 0xebeb;
const END_MAGIC = 0xffff;

export interface Partition {
  /** `settings` is NVS, and `boot-choice` is the record of which application slot to start. */
  role: "factory" | "slot" | "settings" | "boot-choice" | "other";
  offset: number;
  size: number;
}

function roleOf(type: number, subtype: number): Partition["role"] {
  if (type === 0) return subtype === 0 ? "factory" : "slot";
  if (type === 1 && subtype === 2) return "settings";
  return type === 1 && subtype === 0 ? "boot-choice" : "other";
}

export function startsWithTable(bytes: Buffer): boolean {
  return bytes.length >= 2 && bytes.readUInt16LE() === ENTRY_MAGIC;
}

/** ESP-IDF's partition table, in order of offset. Null when it is missing or damaged. */
export function readPartitions(table: Buffer): Partition[] | null {
  const partitions: Partition[] = [];
  for (let at = 0; at + ENTRY_BYTES <= Math.min(table.length, TABLE_BYTES); at += ENTRY_BYTES) {
    const entry = table.subarray(at, at + ENTRY_BYTES);
    const magic = entry.readUInt16LE();
    if (magic === END_MAGIC) return partitions.length > 0 ? partitions.sort((a, b) => a.offset - b.offset) : null;
    if (magic === DIGEST_MAGIC) {
      if (!createHash("md5").update(table.subarray(0, at)).digest().equals(entry.subarray(16))) return null;
      continue;
    }
    const [offset, size] = [entry.readUInt32LE(4), entry.readUInt32LE(8)];
    const role = roleOf(entry.readUInt8(2), entry.readUInt8(3));
    // Require whole sectors. Flash is erased by sector, so writing a neighbour would erase settings that shared one.
    if (magic !== ENTRY_MAGIC || offset % SECTOR_BYTES || (role === "settings" && size % SECTOR_BYTES)) return null;
    partitions.push({ role, offset, size });
  }
  return null;
}

/** The application partition that the bootloader starts when the `boot-choice` partition is blank. */
export function firstApplication(partitions: Partition[]): Partition | undefined {
  return partitions.find(({ role }) => role === "factory") ?? partitions.find(({ role }) => role === "slot");
}
