import { execFileSync } from "node:child_process";

/** Tests run the built command, so it must be current also when vitest is called directly. */
export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
