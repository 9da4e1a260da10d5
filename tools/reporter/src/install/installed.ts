import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Agent, UserError } from "@agentbeacon/contract";
import { readTextFile } from "@agentbeacon/contract/home";
import { parseWhole, writeJson } from "#files";
import type { AgentFile } from "../agents/installer.ts";
import type { Site } from "../install-paths.ts";
import { replaceFile } from "./settings-file.ts";

/** What `connect` did to one file. */
export interface Entry {
  agent: Agent;
  /** The agent's, where it was known. */
  version?: string;
  file: AgentFile;
  site: Site;
  /** The backup from before the first change, or null if there was no file. */
  original: string | null;
  /** The fingerprint of the text that `connect` wrote, or null once anyone else is known to have changed the file. */
  written: string | null;
  /** The outermost folder that was made for the file. */
  madeFolder?: string;
}

/** By path. It lets `disconnect` find every file, also under another environment, and restore it to the byte. */
export type Ledger = Record<string, Entry>;

function ledgerFile(home: string): string {
  return join(home, "installed.json");
}

export function readLedger(home: string): Ledger {
  const saved = parseWhole<{ files?: Ledger }>(readTextFile(ledgerFile(home)) ?? '{"files":{}}');
  if (!saved?.files) throw new UserError(`${ledgerFile(home)} is damaged. Delete it, and run this command again.`);
  return saved.files;
}

/** The program or script that hooks installed from this site need, and that is no longer there. */
export function missingHookFile({ node, dist }: Site): string | undefined {
  return [node, join(dist, "hook.cjs")].find((path) => !existsSync(path));
}

export function record(home: string, path: string, entry: Entry | undefined): void {
  writeJson(ledgerFile(home), { v: 1, files: { ...readLedger(home), [path]: entry } }, { flush: true });
}

export function fingerprint(text: string | null): string {
  return text === null ? "none" : createHash("sha256").update(text).digest("hex");
}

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
