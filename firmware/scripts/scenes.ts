/** The screens as the core draws them, and the pictures in the docs that are made of them. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PNG } from "pngjs";
import { buildCoreTests } from "./build.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const GOLDEN = "firmware/test/golden";

const BEZEL = { colour: [0x2a, 0x2d, 0x33], width: 7, gap: 10 };

/** Rows of scenes, and how many times each pixel is enlarged. */
const DOC_PICTURES = {
  "display.png": { scale: 2, rows: [["cyd/attention-more", "cyd/list"]] },
  "display-screens.png": {
    scale: 1,
    rows: [
      ["cyd/attention", "cyd/failed", "cyd/list-long"],
      ["cyd/list-undelivered", "cyd/silent", "cyd/idle"],
      ["cyd/not-set-up", "cyd/wrong-password", "cyd/test-pattern"],
    ],
  },
  "display-boards.png": {
    scale: 1,
    rows: [
      ["cyd/attention", "c6-lcd-147/attention", "t-display/attention"],
      ["cyd/list", "c6-lcd-147/list", "t-display/list"],
    ],
  },
};

function readPpm(path: string): PNG {
  const bytes = readFileSync(path);
  const [, width, height] = bytes.toString("latin1", 0, 20).split(" ");
  const picture = new PNG({ width: Number(width), height: Number(height) });
  const rgb = bytes.subarray(bytes.indexOf("\n") + 1);
  picture.data.fill(0xff);
  for (let at = 0; at < rgb.length; at++) picture.data[at + Math.floor(at / 3)] = rgb[at] ?? 0;
  return picture;
}

/** The picture of every scene on every ESP32 board, keyed like "cyd/attention". */
function playScenes(): Map<string, PNG> {
  const folder = mkdtempSync(join(tmpdir(), "agentbeacon-scenes-"));
  try {
    execFileSync(buildCoreTests(), ["--scenes", folder]);
    return new Map(readdirSync(folder).map((name) => [name.split(".", 2).join("/"), readPpm(join(folder, name))]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function framed(screen: PNG, scale: number): PNG {
  const edge = BEZEL.width * scale;
  const frame = new PNG({ width: screen.width * scale + 2 * edge, height: screen.height * scale + 2 * edge });
  for (let y = 0; y < frame.height; y++) {
    for (let x = 0; x < frame.width; x++) {
      const beyondX = Math.max(edge - x, x + 1 + edge - frame.width, 0);
      const beyondY = Math.max(edge - y, y + 1 + edge - frame.height, 0);
      const at = 4 * (y * frame.width + x);
      if (beyondX || beyondY) {
        const cover = Math.min(Math.max(edge + 1 - Math.hypot(beyondX, beyondY), 0), 1);
        frame.data.set([...BEZEL.colour, Math.round(255 * cover)], at);
      } else {
        const from = 4 * (Math.floor((y - edge) / scale) * screen.width + Math.floor((x - edge) / scale));
        screen.data.copy(frame.data, at, from, from + 4);
      }
    }
  }
  return frame;
}

function arrange(rows: PNG[][], gap: number): PNG {
  const across = (row: PNG[]): number => row.reduce((sum, { width }) => sum + width + gap, -gap);
  const pitch = Math.max(...rows.flat().map(({ height }) => height)) + gap;
  const sheet = new PNG({ width: Math.max(...rows.map(across)), height: rows.length * pitch - gap, fill: true });
  for (const [index, row] of rows.entries()) {
    let x = 0;
    for (const picture of row) {
      const y = index * pitch + ((pitch - gap - picture.height) >> 1);
      picture.bitblt(sheet, 0, 0, picture.width, picture.height, x, y);
      x += picture.width + gap;
    }
  }
  return sheet;
}

/** Every picture that the repository holds of the display, by its path. */
export function drawPictures(): Map<string, PNG> {
  const scenes = playScenes();
  const pictures = new Map([...scenes].map(([name, picture]) => [`${GOLDEN}/${name}.png`, picture]));
  for (const [file, { scale, rows }] of Object.entries(DOC_PICTURES)) {
    const frame = (name: string): PNG => {
      const scene = scenes.get(name);
      if (!scene) throw new Error(`${file} needs the scene ${name}, which scenes.c does not play.`);
      return framed(scene, scale);
    };
    const frames = rows.map((row) => row.map(frame));
    pictures.set(`docs/images/${file}`, arrange(frames, BEZEL.gap * scale));
  }
  return pictures;
}
