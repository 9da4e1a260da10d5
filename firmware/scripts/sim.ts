/** `npm run sim`: builds the simulator and runs it with the arguments given. */
import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { encodePart, UserError } from "@agentbeacon/contract";
import { buildSimulator } from "./build.ts";

/** With --serial and no --settings, keep the settings in a file for that port and board, so they outlive a restart. */
function settingsArguments(args: string[], folder: string): string[] {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ args, strict: false, options: { serial: text, settings: text, board: text } });
  if (typeof values.serial !== "string" || values.settings) return [];
  const cache = fileURLToPath(new URL("../../.cache/sim", import.meta.url));
  mkdirSync(cache, { recursive: true });
  const file = join(cache, encodePart(`${values.board ?? "cyd"}${resolve(folder, values.serial)}`));
  console.error(`This board's settings are kept in ${file}`);
  return ["--settings", file];
}

try {
  const args = process.argv.slice(2);
  // npm runs scripts in the project's root, and the person's paths are relative to the folder where they ran npm.
  const cwd = process.env.INIT_CWD ?? process.cwd();
  const simulator = spawn(buildSimulator(), [...settingsArguments(args, cwd), ...args], { cwd, stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => simulator.kill(signal));
  simulator.on("exit", (code) => process.exit(code ?? 1));
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`agentbeacon sim: ${error.message}`);
  process.exitCode = 1;
}
