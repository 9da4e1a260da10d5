import { createHash } from "node:crypto";
import { type Agent, UserError } from "@agentbeacon/contract";
import { readTextFile } from "@agentbeacon/contract/home";
import { parseWhole, writeJson } from "#files";
import type { AgentFile } from "../agents/installer.ts";
import type { InstallPaths } from "../install-paths.ts";
import { pathOf } from "../paths.ts";

/** What `connect` did to one file. */
export interface InstalledFile {
  agent: Agent;
  /** The agent's, where it was known. */
  version?: string;
  file: AgentFile;
  /** The paths that `connect` ran with. */
  site: InstallPaths;
  /** The file names the launcher. The first release wrote the paths of `site` into it instead. */
  launched?: boolean;
  /** The backup from before the first change, or null if there was no file. */
  original: string | null;
  /** The fingerprint of the text that `connect` wrote, or null once anyone else is known to have changed the file. */
  written: string | null;
  /** The outermost folder that was made for the file. */
  madeFolder?: string;
}

/** By path. It lets `disconnect` find every file, also under another environment, and restore it to the byte. */
export type InstalledFiles = Record<string, InstalledFile>;

function installedFile(home: string): string {
  return pathOf(home, "installed");
}

export function readInstalled(home: string): InstalledFiles {
  const saved = parseWhole<{ files?: InstalledFiles }>(readTextFile(installedFile(home)) ?? '{"files":{}}');
  if (!saved?.files) throw new UserError(`${installedFile(home)} is damaged. Delete it, and run this command again.`);
  return saved.files;
}

export function saveRecord(home: string, path: string, record: InstalledFile | undefined): void {
  writeJson(installedFile(home), { v: 1, files: { ...readInstalled(home), [path]: record } }, { flush: true });
}

export function fingerprint(text: string | null): string {
  return text === null ? "none" : createHash("sha256").update(text).digest("hex");
}
