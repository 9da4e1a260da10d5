/** Compiles the core for this machine: as the simulator, and as its own tests. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "@agentbeacon/contract";

const FIRMWARE = fileURLToPath(new URL("..", import.meta.url));
const OUTPUT = join(FIRMWARE, "build");
const COMMON_FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Wshadow", "-Wvla", "-Icore", "-Ihost"];

function filesIn(...folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(FIRMWARE, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.[ch]$/.test(name))
      .map((name) => `${folder}/${name}`),
  );
}

function run(command: string, args: string[]): string {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd: FIRMWARE, encoding: "utf8" });
  if (status === 0) return stdout;
  throw new UserError(
    `${command} failed: ${error?.message ?? stderr.trim()}\nThe simulator needs a C compiler and the libraries in ` +
      "firmware/packages.txt. On Debian or Ubuntu, run `node scripts/debian-packages.mjs firmware/packages.txt`.",
  );
}

/**
 * A binary is named by a hash of its sources and flags, and is reused while they stay the same. It is compiled under a
 * draft name and then renamed, so that a caller running in parallel never starts a half-written one.
 */
function compile(name: string, files: string[], flags: string[], libraries: string[]): string {
  const hash = createHash("sha256").update(flags.join(" "));
  for (const file of files) hash.update(readFileSync(join(FIRMWARE, file)));
  const fileName = `${name}-${hash.digest("hex").slice(0, 12)}`;
  const binary = join(OUTPUT, fileName);
  if (existsSync(binary)) return binary;

  mkdirSync(OUTPUT, { recursive: true });
  const draft = join(OUTPUT, `draft-${process.pid}-${name}`);
  const libraryFlags = run("pkg-config", ["--cflags", "--libs", ...libraries]).match(/\S+/g) ?? [];
  const sources = files.filter((file) => file.endsWith(".c"));
  run(process.env.CC ?? "cc", [...COMMON_FLAGS, ...flags, ...sources, ...libraryFlags, "-o", draft]);
  renameSync(draft, binary);
  for (const other of readdirSync(OUTPUT)) {
    if (other.startsWith(`${name}-`) && other !== fileName) rmSync(join(OUTPUT, other), { force: true });
  }
  return binary;
}

export function buildSimulator(): string {
  const flags = ["-O1", "-D_DEFAULT_SOURCE", "-D_DARWIN_C_SOURCE"];
  const libraries = ["libcjson", "libmosquitto", "libpng", "libcrypto", "sdl2"];
  return compile("sim", filesIn("core", "host"), flags, libraries);
}

export function buildCoreTests(): string {
  const files = [...filesIn("core", "test/core"), "host/virtual_panel.c", "host/virtual_panel.h"];
  const flags = [
    "-Og",
    "-g1",
    "-Werror",
    "-Wno-missing-field-initializers",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
  ];
  return compile("core-tests", files, flags, ["libcjson"]);
}
