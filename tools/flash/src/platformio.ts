import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { oneLine, UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder, readEnvironment } from "@agentbeacon/contract/home";
import type { Board } from "./boards.ts";
import { type Image, readBuild } from "./image.ts";
import { type Terminal, withProgress } from "./terminal.ts";

/** What a firmware build reads, relative to the package. `files` in package.json must list them all. */
export const FIRMWARE_SOURCES = [
  "platformio.ini",
  "CMakeLists.txt",
  "sdkconfig.defaults",
  "firmware/partitions.csv",
  "firmware/core",
  "firmware/esp32",
];

const LINES_SHOWN = 15;

/** The platform pins a pydantic that does not install on 3.14: https://github.com/platformio/platform-espressif32/issues/1721 */
const INSTALL_ADVICE =
  "`pipx install --python python3.13 platformio`. Name any Python from 3.10 to 3.13 that you have; " +
  "on macOS, `brew install pipx python@3.13` brings one. On Python 3.14, which Homebrew's own PlatformIO uses, the build fails.";

/** Where PlatformIO keeps the Python packages of the ESP-IDF that platformio.ini pins, within its own folder. */
const IDF_PACKAGES = join("penv", ".espidf-5.5.3");
/** What a build says while, and for ever after, pip fails to fill that folder. */
const IDF_PACKAGES_MISSING =
  /No module named '?(idf_component_manager|kconfgen|kconfiglib|esp_idf_kconfig|pydantic)|Failed (building wheel for|to build).*pydantic.core/;

function coreFolder(env: Environment): string {
  return env.PLATFORMIO_CORE_DIR || join(env.HOME || homedir(), ".platformio");
}

function remedyFor(lines: string[], env: Environment): string {
  if (!lines.some((line) => IDF_PACKAGES_MISSING.test(line)))
    return "A first build needs the internet; a ready image, with --image FILE, needs no build.";
  return (
    "ESP-IDF's Python packages did not install, and PlatformIO will not try again by itself.\n" +
    `1. If \`pio system info\` shows Python 3.14 or later, uninstall that PlatformIO, and run ${INSTALL_ADVICE}\n` +
    `2. Delete the folder ${join(coreFolder(env), IDF_PACKAGES)}, and run this again with the internet in reach.`
  );
}

/** The command that runs PlatformIO. Its own installer and its editor extension do not put it on the PATH. */
export function findPlatformIo(env: Environment): string {
  const candidates = ["pio", join(coreFolder(env), "penv", process.platform === "win32" ? "Scripts" : "bin", "pio")];
  const found = candidates.find((command) => !spawnSync(command, ["--version"], { env, stdio: "ignore" }).error);
  if (found) return found;
  throw new UserError(
    "building the firmware needs PlatformIO, which is not installed.\n" +
      `Install it with ${INSTALL_ADVICE}\nOr pass a ready image with --image FILE.`,
  );
}

/** Not `cpSync`, which would carry a read-only package's modes along. */
function copyWritable(from: string, to: string): void {
  if (statSync(from).isDirectory()) {
    for (const name of readdirSync(from)) copyWritable(join(from, name), join(to, name));
    return;
  }
  mkdirSync(dirname(to), { recursive: true });
  writeFileSync(to, readFileSync(from));
}

/**
 * Copies the sources to the build folder, because PlatformIO writes beside them and the package may be read-only.
 * Of an earlier build, only PlatformIO's cache, `.pio`, is kept.
 */
function stageSources(root: string, project: string): void {
  const missing = FIRMWARE_SOURCES.find((source) => !existsSync(join(root, source)));
  if (missing) {
    throw new UserError(
      `${join(root, missing)} is missing.\nInstall AgentBeacon again, or pass a ready image with --image FILE.`,
    );
  }
  mkdirSync(project, { recursive: true });
  for (const name of readdirSync(project)) if (name !== ".pio") rmSync(join(project, name), { recursive: true });
  for (const source of FIRMWARE_SOURCES) copyWritable(join(root, source), join(project, source));
}

export interface Build {
  /** The clone, or the installed package. */
  root: string;
  env: Environment;
  terminal: Terminal;
}

export async function buildImage(board: Board, { root, env, terminal }: Build): Promise<Image> {
  const pio = findPlatformIo(env);
  const project = resolve(
    readEnvironment(env).AGENTBEACON_FIRMWARE_FOLDER ?? join(homeFolder(env), "firmware"),
    board.name,
  );
  if (/\s/.test(project)) {
    throw new UserError(
      `ESP-IDF cannot build in "${project}", which has a space in it.\nSet AGENTBEACON_FIRMWARE_FOLDER to a folder without one.`,
    );
  }
  stageSources(root, project);
  terminal.say(`Building the firmware for ${board.name}. The first build downloads ESP-IDF, which takes some minutes.`);

  const lines: string[] = [];
  const [status] = await withProgress(terminal, (show) => {
    const child = spawn(pio, ["run", "--environment", board.name], {
      cwd: project,
      env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        show(oneLine(line));
      });
    }
    return once(child, "close");
  });
  if (status === 0) return readBuild(join(project, ".pio", "build", board.name), board.chip);

  const log = join(project, "build.log");
  writeFileSync(log, `${lines.join("\n")}\n`);
  throw new UserError(
    `PlatformIO could not build the firmware:\n${lines.slice(-LINES_SHOWN).join("\n")}\n` +
      `The whole log is ${log}. ${remedyFor(lines, env)}`,
  );
}
