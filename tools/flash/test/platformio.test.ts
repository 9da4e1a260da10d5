import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { boardNamed } from "../src/boards.ts";
import { flash } from "../src/flash.ts";
import { buildImage, FIRMWARE_SOURCES } from "../src/platformio.ts";
import { desk, pluggedIn } from "./support/desk.ts";
import { FakeChip } from "./support/fake-chip.ts";
import { application, bootloader, mergedImage, partitionTable } from "./support/images.ts";

function put(path, contents, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents, { mode });
}

function installedPackage() {
  const root = scratchFolder();
  for (const source of FIRMWARE_SOURCES) put(join(root, source, extname(source) ? "" : "main.c"), source, 0o444);
  return root;
}

/** A real build needs PlatformIO's registry, so a script stands in for `pio`, where its own installer would put it. */
function withPlatformIo({
  chip = "ESP32",
  script = 'mkdir -p .pio/build/$3 && cp "$HOME"/*.bin .pio/build/$3',
  ...rest
} = {}) {
  const surroundings = desk(rest);
  const { HOME } = surroundings.env;
  const outputs = {
    "bootloader.bin": bootloader(chip),
    "partitions.bin": partitionTable(),
    "firmware.bin": application(chip),
  };
  for (const [name, bytes] of Object.entries(outputs)) put(join(HOME, name), bytes);
  const pio = `#!/bin/sh\nPATH=/usr/bin:/bin\n[ $1 = --version ] && exit\necho "$@" > "$HOME/called"\n${script}\n`;
  put(join(HOME, ".platformio/penv/bin/pio"), pio, 0o755);
  return {
    ...surroundings,
    called: () => existsSync(join(HOME, "called")) && readFileSync(join(HOME, "called"), "utf8"),
  };
}

test("with no image, it asks which board, builds outside the package, and writes the three parts", async () => {
  const [chip, root] = [new FakeChip(), installedPackage()];
  const before = readdirSync(root, { recursive: true });
  const surroundings = withPlatformIo({ ports: pluggedIn(chip), answers: ["t-display"] });
  await flash({ root, baud: 115_200 }, surroundings);
  expect(surroundings.asked[0].choices.map((name) => name.split(":")[0])).toEqual(["cyd", "cyd-2usb", "t-display"]);
  expect(surroundings.called()).toBe("run --environment t-display\n");
  expect(chip.flash.indexOf(mergedImage())).toBe(0);
  expect(readdirSync(root, { recursive: true })).toEqual(before);
});

test("a chip that only one board has needs no question", async () => {
  const chip = new FakeChip({ model: "ESP32-C6" });
  await flash(
    { root: installedPackage(), baud: 115_200 },
    withPlatformIo({ chip: "ESP32-C6", ports: pluggedIn(chip) }),
  );
  expect(chip.flash.indexOf(mergedImage({ chip: "ESP32-C6" }))).toBe(0);
});

test.each([
  ["the wrong chip", "c6-lcd-147", /has an ESP32, and c6-lcd-147 needs an ESP32-C6/],
  ["a missing --board", undefined, /--board: cyd, cyd-2usb, t-display/],
])("%s is told before the long build", async (_, name, message) => {
  const surroundings = withPlatformIo({ ports: pluggedIn(new FakeChip()) });
  const request = { root: installedPackage(), board: name && boardNamed(name), baud: 115_200 };
  await expect(flash(request, surroundings)).rejects.toThrow(message);
  expect(surroundings.called()).toBe(false);
});

test("a second build keeps PlatformIO's cache, and no source that has gone", async () => {
  const build = { ...withPlatformIo(), root: installedPackage() };
  const project = join(build.env.AGENTBEACON_HOME, "firmware/cyd");
  put(join(project, ".pio/cached.o"), "");
  put(join(project, "firmware/core/gone.c"), "");
  await buildImage(boardNamed("cyd"), build);
  expect(existsSync(join(project, ".pio/cached.o"))).toBe(true);
  expect(readdirSync(join(project, "firmware/core"))).toEqual(["main.c"]);
  expect(statSync(join(project, "platformio.ini")).mode & 0o200).toBe(0o200);
});

test("a failed build shows its last lines, and where the rest are", async () => {
  const build = { ...withPlatformIo({ script: "seq 100; echo HTTPClientError; exit 1" }), root: installedPackage() };
  await expect(buildImage(boardNamed("cyd"), build)).rejects.toThrow(/firmware:\n87\n.*HTTPClientError\n.*build\.log/s);
  expect(readFileSync(join(build.env.AGENTBEACON_HOME, "firmware/cyd/build.log"), "utf8")).toMatch(/^1\n2\n/);
});

test.each([
  ["as it happens", "ERROR: Failed building wheel for pydantic-core"],
  [
    "in every later build",
    "/x/bin/python: Error while finding module (ModuleNotFoundError: No module named 'idf_component_manager')",
  ],
  ["in a later step", "/x/bin/python: No module named kconfgen"],
])("a failed pip step is recognised %s, and the remedy names the folder to delete", async (_, line) => {
  const build = { ...withPlatformIo({ script: `echo "${line}"; seq 100; exit 1` }), root: installedPackage() };
  const { message } = await buildImage(boardNamed("cyd"), build).catch((error) => error);
  expect(message).toMatch(/Python 3\.14 or later.*--python python3\.13/);
  const [, version] = /ESP-IDF ([\d.]+\d)/.exec(
    readFileSync(new URL("../../../platformio.ini", import.meta.url), "utf8"),
  );
  expect(message).toContain(`Delete the folder ${build.env.HOME}/.platformio/penv/.espidf-${version},`);
});

test("a home with a space in it is told where else to build, and that works", async () => {
  const build = {
    ...withPlatformIo({ env: { AGENTBEACON_HOME: join(scratchFolder(), "My Files") } }),
    root: installedPackage(),
  };
  await expect(buildImage(boardNamed("cyd"), build)).rejects.toThrow(/has a space.*AGENTBEACON_FIRMWARE_FOLDER/s);
  build.env.AGENTBEACON_FIRMWARE_FOLDER = scratchFolder();
  expect((await buildImage(boardNamed("cyd"), build)).bytes.equals(mergedImage())).toBe(true);
});

test("without PlatformIO it says how to install it, and leaves the board alone", async () => {
  const chip = new FakeChip();
  const surroundings = desk({ ports: pluggedIn(chip) });
  await expect(flash({ baud: 115_200 }, surroundings)).rejects.toThrow(
    /pipx install --python python3\.13 platformio.*3\.14.*--image/s,
  );
  expect(chip.signals).toEqual([]);
});
