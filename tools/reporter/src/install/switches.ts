import type { Problem } from "../agents/installer.ts";
import { valueAt } from "./settings.ts";
import { readSettings } from "./settings-file.ts";

/** The person's own settings that turn every hook off, each given as a dotted key and the value that does so. */
export function switchedOff(path: string, switches: Record<string, boolean>): Problem[] {
  const root = readSettings(path);
  return Object.entries(switches)
    .filter(([key, off]) => valueAt(root, key.split(".")) === off)
    .map(([key, off]) => ({ detail: `No hook runs, because ${key} is ${off}.`, remedy: `Remove it from ${path}.` }));
}
