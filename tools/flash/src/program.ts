import { createHash } from "node:crypto";

const MAGIC = 0xe9;
const HEADER_BYTES = 24;
const SEGMENT_HEADER_BYTES = 8;
const DIGEST_BYTES = 32;
const APPLICATION_MAGIC = 0xabcd5432;

export function startsWithProgram(bytes: Buffer): boolean {
  return bytes[0] === MAGIC;
}

/** An application's first segment begins with its description. A bootloader's does not. */
export function isApplication(bytes: Buffer): boolean {
  const at = HEADER_BYTES + SEGMENT_HEADER_BYTES;
  return startsWithProgram(bytes) && bytes.length >= at + 4 && bytes.readUInt32LE(at) === APPLICATION_MAGIC;
}

/** Checks a bootloader or an application as the chip will at boot. A fault reads on from "its bootloader …". */
export function checkProgram(bytes: Buffer): { chipId: number } | { fault: string } {
  const cutShort = { fault: "is cut short" };
  if (!startsWithProgram(bytes)) return { fault: "is missing" };
  if (bytes.length < HEADER_BYTES) return cutShort;

  let end = HEADER_BYTES;
  let checksum = 0xef;
  for (let segments = bytes.readUInt8(1); segments > 0; segments--) {
    const start = end + SEGMENT_HEADER_BYTES;
    if (start > bytes.length) return cutShort;
    end = start + bytes.readUInt32LE(start - 4);
    for (const byte of bytes.subarray(start, end)) checksum ^= byte;
  }
  // The checksum is the last byte of a 16-byte block, and a SHA-256 of everything may follow it.
  end += 16 - (end % 16);
  const digested = bytes[HEADER_BYTES - 1] === 1;
  if (end + (digested ? DIGEST_BYTES : 0) > bytes.length) return cutShort;
  if (bytes[end - 1] !== checksum) return { fault: "fails its checksum" };
  const digest = createHash("sha256").update(bytes.subarray(0, end)).digest();
  if (digested && !digest.equals(bytes.subarray(end, end + DIGEST_BYTES))) return { fault: "fails its SHA-256" };
  return { chipId: bytes.readUInt16LE(12) };
}
