import { basename, join } from "node:path";
import type { Agent } from "@agentbeacon/contract";
import { fingerprint } from "./installed.ts";
import { replaceFile } from "./settings-file.ts";

export function backupFolder(home: string): string {
  return join(home, "backups");
}

/** Kept private and away from the file itself: settings hold keys, and their folder may be a repository. */
export function backUp(home: string, agent: Agent, path: string, text: string): string {
  const name = `${new Date().toISOString().slice(0, 10)}-${fingerprint(text).slice(0, 8)}-${basename(path)}`;
  const backup = join(backupFolder(home), agent, name);
  replaceFile(backup, text);
  return backup;
}
