import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const FIRMWARE = fileURLToPath(new URL("..", import.meta.url));

/** What each folder may use besides itself. `core` is app.c and app.h, and `core/generated` is the contract's header. */
const BASE = ["core/generated", "core/base"];
const CORE = [...BASE, "core/text", "core/draw", "core/model", "core/provision", "core/screens", "core"];
const MAY_USE = {
  "core/generated": [],
  "core/base": BASE,
  "core/text": BASE,
  "core/draw": [...BASE, "core/text"],
  "core/model": [...BASE, "core/text"],
  "core/provision": [...BASE, "core/model"],
  "core/screens": [...BASE, "core/text", "core/draw", "core/model"],
  core: CORE,
  esp32: CORE,
  host: CORE,
};

const sources = new Map(
  ["core", "esp32", "host"]
    .flatMap((top) => readdirSync(join(FIRMWARE, top), { recursive: true }).map((name) => `${top}/${name}`))
    .filter((file) => /\.[ch]$/.test(file))
    .map((file) => [file, readFileSync(join(FIRMWARE, file), "utf8")]),
);

const folderOf = (file) => dirname(file).split("/", 2).join("/");
const moduleOf = (file) => file.replace(/\.[ch]$/, "");

/** Pairs of a file and a header that it includes, looked up as the ESP32 build does: beside the file, then in core. */
function includes() {
  return [...sources].flatMap(([file, text]) =>
    [...text.matchAll(/^#include "(.+)"/gm)].map(([, name]) => {
      const found = [dirname(file), "core"].map((folder) => join(FIRMWARE, folder, name)).find(existsSync);
      if (!found) throw new Error(`${file} includes "${name}", which is neither beside it nor under firmware/core.`);
      return [file, relative(FIRMWARE, found)];
    }),
  );
}

/**
 * Pairs of a file and the file that defines a function that it uses. Includes alone would miss a circle among files
 * that share one header. The functions of platform.h are left out: they are the core's one way to call upwards.
 */
function calls() {
  const code = [...sources]
    .filter(([file]) => file.endsWith(".c"))
    .map(([file, text]) => {
      const bare = text.replace(/'(\\.|[^'\\])'|"(\\.|[^"\\])*"|\/\/.*/g, "");
      const functions = [...bare.matchAll(/^(static )?\w[\w *]*?(\w+)\([^;{]*\) \{$/gm)];
      const words = new Set(bare.match(/\w+/g));
      for (const [, , own] of functions) words.delete(own);
      const offers = functions.filter(([, local, name]) => !local && !name.startsWith("platform_"));
      return { file, program: file.split("/")[0], words, offers: offers.map(([, , name]) => name) };
    });
  return code.flatMap((user) =>
    code
      .filter(({ program, offers }) => program === user.program && offers.some((name) => user.words.has(name)))
      .map(({ file }) => [user.file, file]),
  );
}

function circlesIn(pairs) {
  const circles = [];
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) circles.push([...path.slice(path.indexOf(node)), node].join(" → "));
    if (path.includes(node) || done.has(node)) return;
    for (const [from, to] of pairs) if (from === node && to !== node) visit(to, [...path, node]);
    done.add(node);
  };
  for (const [from] of pairs) visit(from, []);
  return [...new Set(circles)];
}

test("a file of the firmware uses only its own folder and those below it", () => {
  const against = [...includes(), ...calls()].filter(
    ([from, to]) => folderOf(from) !== folderOf(to) && !MAY_USE[folderOf(from)]?.includes(folderOf(to)),
  );
  expect(against.map((pair) => pair.join(" → "))).toEqual([]);
});

test("no files of the firmware depend on each other in a circle, also when x.c and x.h count as one", () => {
  const pairs = [...includes(), ...calls()];
  expect([...circlesIn(pairs), ...circlesIn(pairs.map((pair) => pair.map(moduleOf)))]).toEqual([]);
});

test("no two sources of the ESP32 build have the same name, since a build may name an object file by that alone", () => {
  const names = [...sources.keys()].filter((file) => /^(core|esp32)\/.*\.c$/.test(file)).map((file) => basename(file));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
