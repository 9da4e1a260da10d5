/** Compresses the CJK bitmaps into the C tables that firmware/core/text/cjk.c reads. That file describes the coding. */
import { type Bitmap, SIDE } from "./cjk-glyphs.ts";

const CONTEXTS = 4096;
const GLYPHS_PER_GROUP = 16;

function eachPixel(rows: Bitmap, visit: (context: number, inked: number) => void): void {
  for (const [y, row] of rows.entries()) {
    const [above, twoAbove] = [rows[y - 1] ?? 0, rows[y - 2] ?? 0];
    for (let bit = SIDE - 1; bit >= 0; bit--) {
      const context = ((((twoAbove << 1) >> bit) & 7) << 9) | ((((above << 3) >> bit) & 63) << 3);
      visit(context | ((row >> (bit + 1)) & 7), (row >> bit) & 1);
    }
  }
}

/** For each context, how many pixels in 256 are clear. Never none or all, so that any pixel can be coded. */
function oddsOfClear(bitmaps: Iterable<Bitmap>): number[] {
  const counts = Array.from({ length: CONTEXTS }, () => ({ clear: 0.5, all: 1 }));
  for (const bitmap of bitmaps) {
    eachPixel(bitmap, (context, inked) => {
      const count = counts[context] as (typeof counts)[number];
      count.clear += 1 - inked;
      count.all++;
    });
  }
  return counts.map(({ clear, all }) => Math.min(255, Math.max(1, Math.round((256 * clear) / all))));
}

function compress(bitmap: Bitmap, odds: number[]): number[] {
  let [low, range, length] = [0n, 1, 0];
  eachPixel(bitmap, (context, inked) => {
    for (; range < 1 << 16; length++) [low, range] = [low << 8n, range << 8];
    const split = (range >> 8) * (odds[context] as number);
    if (inked) low += BigInt(split);
    range = inked ? range - split : split;
  });
  // Any number in the range would do. The decoder reads zeros past the end, so take the one that ends in the most.
  let [first, last] = [low, low + BigInt(range - 1)];
  for (; length > 0 && (last >> 8n) << 8n >= first; length--) [first, last] = [(first + 255n) >> 8n, last >> 8n];
  return Array.from({ length }, (_, at) => Number((last >> BigInt(8 * (length - 1 - at))) & 255n));
}

/** A string compiles many times faster than a list of numbers. A question mark is escaped as it may begin a trigraph. */
function literal(bytes: number[]): string {
  const escaped = Buffer.from(bytes)
    .toString("latin1")
    .replace(/[^ -~]|["\\?]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `"${escaped}"`;
}

function inGroups<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

export function cjkTables(bitmaps: Map<number, Bitmap>): string {
  const odds = oddsOfClear(bitmaps.values());
  const records = [...bitmaps].map(([code, bitmap]) => {
    const bytes = compress(bitmap, odds);
    return [code >> 8, code % 256, bytes.length, ...bytes];
  });
  const groups = inGroups(records, GLYPHS_PER_GROUP).map((group) => `${literal(group.flat())},`);
  const oddsRows = inGroups(odds, 64).map((row) => `${row},`);
  const checksum = [...bitmaps.values()].flat().reduce((sum, row) => (sum * 31 + row) % 2 ** 32, 0);
  return `const uint8_t cjk_odds_of_clear[] = {\n${oddsRows.join("\n")}\n};
// ${bitmaps.size} characters.
const char *const cjk_groups[] = {\n${groups.join("\n")}\n};
const int cjk_group_count = ${groups.length};
const uint32_t cjk_checksum = ${checksum}u;\n`;
}
