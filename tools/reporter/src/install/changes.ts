import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Agent, UserError } from "@agentbeacon/contract";
import type { AgentFile, Change, SharedFile } from "../agents/installer.ts";
import type { InstallPaths } from "../install-paths.ts";
import { backUp } from "./backups.ts";
import { fingerprint, type InstalledFile, readInstalled, saveRecord } from "./installed.ts";
import { addSettings, onlyDefaults, removeSettings } from "./settings.ts";
import {
  about,
  editSettings,
  parseSettings,
  readExactly,
  replaceFile,
  requireWritable,
  targetOf,
} from "./settings-file.ts";
import { leftTo, otherLaunchers, withOthers } from "./sharing.ts";

function plan(file: AgentFile, edit: (before: string | null) => string | null): Change {
  return about(file.path, () => {
    const before = readExactly(file.path);
    const after = edit(before);
    if (after !== before) requireWritable(file.path);
    return { file, before, after };
  });
}

export function planInstall(home: string, own: AgentFile): Change {
  return plan(own, (before) => {
    const file = withOthers(home, own, before);
    return "text" in file ? file.text : editSettings(file.path, before, (root) => addSettings(root, file.settings));
  });
}

function withoutOurs(
  { path, settings }: SharedFile,
  text: string | null,
  record: InstalledFile | undefined,
): string | null {
  const original = record?.original ? readExactly(record.original) : null;
  const wasMade = record?.original === null;
  const untouched = record?.written === fingerprint(text) && (wasMade || original !== null);
  // The original goes through the same removal: it may have come with hooks, from another machine's dotfiles.
  const rest = editSettings(path, untouched ? original : text, (root) =>
    removeSettings(root, settings, parseSettings(path, original)),
  );
  const hasComments = /^\s*(#|\/[/*])/m.test(rest ?? "");
  return wasMade && !hasComments && onlyDefaults(parseSettings(path, rest), settings) ? null : rest;
}

export function planRemoval(home: string, file: AgentFile, record: InstalledFile | undefined): Change {
  return plan(file, (before) => {
    const others = otherLaunchers(home, file, before);
    if (before !== null && others.length > 0) return leftTo(others, file, before);
    return "text" in file ? null : withoutOurs(file, before, record);
  });
}

function firstMissingFolder(path: string): string | undefined {
  const folder = dirname(path);
  return existsSync(folder) ? undefined : (firstMissingFolder(folder) ?? folder);
}

function write({ file: { path }, before, after }: Change): void {
  if (after === before) return;
  about(path, () => {
    // A running agent rewrites its own settings.
    if (readExactly(path) !== before) throw new UserError("it changed while it was being edited");
    if (after === null) rmSync(targetOf(path));
    else replaceFile(path, after);
  });
}

export function install(
  paths: InstallPaths,
  { agent, version }: Pick<InstalledFile, "agent" | "version">,
  change: Change,
): void {
  const { file, before, after } = change;
  const record = before === null ? undefined : readInstalled(paths.home)[file.path];
  const backup =
    before === null || (record && after === before)
      ? null
      : about(file.path, () => backUp(paths.home, agent, file.path, before));
  // Save the record before the file. After a crash in between, the fingerprint does not match, so `disconnect` removes
  // only our settings.
  saveRecord(paths.home, file.path, {
    agent,
    version,
    file,
    site: paths,
    launched: true,
    original: record ? record.original : backup,
    written: !record || record.written === fingerprint(before) ? fingerprint(after) : null,
    madeFolder: record?.madeFolder ?? firstMissingFolder(file.path),
  });
  write(change);
}

export function uninstall(home: string, agent: Agent, change: Change): void {
  const { file, before, after } = change;
  const record = readInstalled(home)[file.path];
  if (before !== null && after !== before) about(file.path, () => backUp(home, agent, file.path, before));
  write(change);
  if (!record) return;
  for (let folder = dirname(file.path); record.madeFolder && folder.startsWith(record.madeFolder); ) {
    if (!existsSync(folder) || readdirSync(folder).length > 0) break;
    rmdirSync(folder);
    folder = dirname(folder);
  }
  saveRecord(home, file.path, undefined);
}
