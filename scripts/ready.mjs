// Takes a clone from any state to built: installs when the lock file has changed, then builds.
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const installed = "node_modules/.package-lock.json";
const current =
  existsSync(installed) &&
  existsSync("node_modules/esbuild") &&
  statSync(installed).mtimeMs >= statSync("package-lock.json").mtimeMs;

if (!current) {
  // A global install from a git URL runs this with npm's global flags in the environment.
  const flags = ["--include=dev", "--ignore-scripts", "--global=false", "--location=project", "--dry-run=false"];
  execFileSync("npm", ["ci", ...flags, "--install-links=false", `--prefix=${process.cwd()}`], {
    stdio: ["ignore", 2, 2],
  });
}
await import("./build.mjs");
