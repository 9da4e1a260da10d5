/** Chooses the common Chinese, Japanese and Korean characters, and renders each from Noto Sans in black and white. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** CJK_SIDE in firmware/core/text/cjk.h. */
export const SIDE = 28;
/** One number for each row of pixels, with the leftmost pixel in its highest bit. */
export type Bitmap = number[];

const BASELINE = Math.round(SIDE * 0.88);
const WEIGHT = 500;
const PACKAGES = fileURLToPath(new URL("../../.cache/fonts", import.meta.url));

interface FreeType {
  init(): Promise<void>;
  fontface_create(file: Buffer, size: number): object;
  fontface_destroy(face: object): void;
  glyph_exists(face: object, code: number): boolean;
  glyph_render(face: object, code: number, options: object): { x: number; y: number; pixels: number[][] };
}
const freetype: FreeType = createRequire(import.meta.url)("lv_font_conv/lib/freetype");

function span(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

/** The characters of a national standard, from one of its two-byte codes to another. */
function standard(encoding: string, first: number, last: number, lowestSecondByte = 0xa1): number[] {
  const decoder = new TextDecoder(encoding);
  return span(first, last)
    .filter((pair) => pair % 256 >= lowestSecondByte)
    .map((pair) => decoder.decode(Uint8Array.of(pair >> 8, pair % 256)))
    .filter(isLetter)
    .map((letter) => letter.charCodeAt(0));
}

function isLetter(text: string): boolean {
  return /^[\u3041-\u3096\u309d-\u30ff\u4e00-\u9fff\uac00-\ud7a3]$/.test(text);
}

const codesOf = (letters: string): number[] => [...letters].map((letter) => letter.charCodeAt(0));

const PUNCTUATION = [...span(0x3001, 0x3011), 0x3014, 0x3015, 0x301c, ...span(0xff01, 0xff5e), 0xffe5];
const KANA = [...span(0x3041, 0x3096), ...span(0x309d, 0x309e), ...span(0x30a1, 0x30fe)];
const JAMO = span(0x3131, 0x3163);
/** Rare elsewhere but not in talk about software, as in 阈值 and 閾値 (threshold), 熵 (entropy) and 殭屍 (zombie). */
const JARGON = { sc: codesOf("阈熵啰诶"), jp: codesOf("閾罠喩"), tc: codesOf("殭") };

/**
 * Each language has the first level of its standard: GB 2312, JIS X 0208, Big5 and KS X 1001. A character that several
 * of them share takes the shape of the first.
 */
const FAMILIES = [
  { name: "noto-sans-sc", version: "5.3.1", codes: [...standard("gbk", 0xb0a1, 0xd7f9), ...JARGON.sc, ...PUNCTUATION] },
  { name: "noto-sans-jp", version: "5.3.1", codes: [...standard("euc-jp", 0xb0a1, 0xcfd3), ...JARGON.jp, ...KANA] },
  { name: "noto-sans-tc", version: "5.3.0", codes: [...standard("big5", 0xa440, 0xc67e, 0x40), ...JARGON.tc] },
  { name: "noto-sans-kr", version: "5.3.0", codes: [...standard("euc-kr", 0xb0a1, 0xc8fe), ...JAMO] },
];

/**
 * A family comes in numbered slices, and those from this number on hold what is most used on the web. They add the
 * characters that the standards, which date from the 1980s, took to be rare: the first of 浏览器 (browser), for one.
 */
const FIRST_FREQUENT_SLICE = 100;

function slicesOf(folder: string): { number: number; codes: number[] }[] {
  const ranges: Record<string, string> = JSON.parse(readFileSync(join(folder, "unicode.json"), "utf8"));
  return Object.entries(ranges)
    .filter(([name]) => /^\[\d+]$/.test(name))
    .map(([name, list]) => ({
      number: Number(name.slice(1, -1)),
      codes: [...list.matchAll(/U\+(\w+)(?:-(\w+))?/g)].flatMap(([, first = "", last = first]) =>
        span(Number.parseInt(first, 16), Number.parseInt(last, 16)),
      ),
    }));
}

function render(face: object, code: number): Bitmap {
  const { x: left, y: top, pixels } = freetype.glyph_render(face, code, { autohint_strong: true });
  const inked = (x: number, y: number): number => Number((pixels[y - BASELINE + top]?.[x - left] ?? 0) >= 128);
  return span(0, SIDE - 1).map((y) => span(0, SIDE - 1).reduce((row, x) => row * 2 + inked(x, y), 0));
}

/** The bitmaps by code point, in order. */
export async function renderCjk(): Promise<Map<number, Bitmap>> {
  // These take 285 MB, so they are not among the dev dependencies, which every clone installs.
  const packages = FAMILIES.map(({ name, version }) => `@fontsource/${name}@${version}`);
  execFileSync("npm", ["install", "--prefix", PACKAGES, "--save-exact", "--ignore-scripts", ...packages]);
  await freetype.init();

  const bitmaps = new Map<number, Bitmap>();
  for (const { name, codes: listed } of FAMILIES) {
    const folder = join(PACKAGES, "node_modules/@fontsource", name);
    const wanted = new Set(listed);
    for (const { number, codes } of slicesOf(folder)) {
      const isFrequent = (code: number): boolean =>
        number >= FIRST_FREQUENT_SLICE && isLetter(String.fromCodePoint(code));
      const file = readFileSync(join(folder, `files/${name}-${number}-${WEIGHT}-normal.woff`));
      const face = freetype.fontface_create(file, SIDE);
      for (const code of codes) {
        if (!bitmaps.has(code) && (wanted.has(code) || isFrequent(code)) && freetype.glyph_exists(face, code))
          bitmaps.set(code, render(face, code));
      }
      freetype.fontface_destroy(face);
    }
  }
  const missing = FAMILIES.flatMap(({ codes }) => codes).filter((code) => !bitmaps.has(code));
  console.log(`Rendered ${bitmaps.size} CJK characters. The packages lack ${String.fromCodePoint(...missing)}.`);
  return new Map([...bitmaps].sort(([a], [b]) => a - b));
}
