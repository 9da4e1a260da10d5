import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** Where downloaded peers are kept between runs. Several clones may share one through AGENTBEACON_TEST_CACHE. */
export const CACHE = resolve(
  process.env.AGENTBEACON_TEST_CACHE ?? fileURLToPath(new URL("../../../.cache", import.meta.url)),
);

/** A folder of the cache, filled by a command unless an earlier run finished doing so. */
export function cached(name: string, install: (folder: string) => string[]): string {
  const folder = join(CACHE, name.replace(/[^\w.-]+/g, "-"));
  const done = `${folder}.done`;
  if (existsSync(done)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const command = install(folder);
  const once = '[ -e "$0.done" ] || { rm -rf "$0" && "$@" && touch "$0.done"; }';
  const { status, error, stdout, stderr } = spawnSync(
    "flock",
    [`${folder}.lock`, "sh", "-c", once, folder, ...command],
    {
      encoding: "utf8",
      maxBuffer: 64 << 20,
    },
  );
  if (status !== 0) throw new Error(`\`${command.join(" ")}\` failed:\n${error?.message ?? stdout + stderr}`);
  return folder;
}
