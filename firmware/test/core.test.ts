import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { describe, expect, test } from "vitest";
import { buildCoreTests } from "../scripts/build.ts";
import { drawPictures, GOLDEN, ROOT } from "../scripts/scenes.ts";

describe("the core, under AddressSanitizer and UndefinedBehaviorSanitizer", () => {
  const program = buildCoreTests();
  for (const name of execFileSync(program, ["--list"], { encoding: "utf8" }).trim().split("\n")) {
    test(name, () => {
      const { status, stdout, stderr } = spawnSync(program, [name], { encoding: "utf8" });
      expect({ status, said: stdout + stderr }).toEqual({ status: 0, said: `ok ${name}\n` });
    });
  }
});

test("every screen on every board looks like its golden picture, and so do the docs", () => {
  const pictures = drawPictures();
  const stored = readdirSync(join(ROOT, GOLDEN), { recursive: true }).filter((name) => name.endsWith(".png"));
  expect([...pictures.keys()].filter((path) => path.startsWith(GOLDEN)).sort()).toEqual(
    stored.map((name) => `${GOLDEN}/${name}`).sort(),
  );
  const changed = [...pictures]
    .filter(([path, picture]) => !PNG.sync.read(readFileSync(join(ROOT, path))).data.equals(picture.data))
    .map(([path]) => path);
  expect(changed, "If the change is meant, run `npm run pictures` and look at them").toEqual([]);
});

test("the device's build lists every source file", () => {
  const listed = readFileSync(join(ROOT, "firmware/esp32/CMakeLists.txt"), "utf8").match(/\S+\.c\b/g);
  const sourcesIn = (folder, prefix) =>
    readdirSync(join(ROOT, "firmware", folder), { recursive: true })
      .filter((name) => name.endsWith(".c"))
      .map((name) => prefix + name);
  expect(listed.sort()).toEqual([...sourcesIn("esp32", ""), ...sourcesIn("core", "../core/")].sort());
});
