import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { parseWhole, unlessGone } from "#files";
import { type Fields, fields } from "./payload.ts";

/** How a turn ended is in its last lines, and what comes before can be megabytes of tool output. */
const TAIL_BYTES = 512 * 1024;

function readPart(path: string, range: (size: number) => [number, number]): { bytes: Buffer; start: number } {
  const file = unlessGone(() => openSync(path, "r"));
  if (file === undefined) return { bytes: Buffer.alloc(0), start: range(0)[0] };
  try {
    const [start, end] = range(fstatSync(file).size);
    const bytes = Buffer.alloc(Math.max(0, end - start));
    return { bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)), start };
  } finally {
    closeSync(file);
  }
}

export function transcriptHead(path: string): string {
  return readPart(path, () => [0, 4096]).bytes.toString();
}

/** The last JSON lines from byte `from` on that hold `mark`. No other line is parsed. */
export function linesWith(mark: string, path: string, from = 0): Fields[] {
  const { bytes } = readPart(path, (size) => [Math.max(from, size - TAIL_BYTES), size]);
  const lines = bytes.includes(mark) ? bytes.toString().split("\n") : [];
  return lines.filter((line) => line.includes(mark)).map((line) => fields(parseWhole(line)));
}

/** The last whole JSON lines from byte `offset` on, and the offset after them. */
export function transcriptLines(path: string, offset = 0): { lines: unknown[]; offset: number } {
  const { bytes, start } = readPart(path, (size) => [Math.max(offset, size - TAIL_BYTES), size]);
  const whole = bytes.lastIndexOf("\n") + 1;
  const lines = bytes.toString("utf8", 0, whole).split("\n");
  return { lines: lines.flatMap((line) => (line && parseWhole<object>(line)) || []), offset: start + whole };
}
