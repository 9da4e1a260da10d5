import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Agent, UserError } from "@agentbeacon/contract";
import type { AgentFile, SharedFile } from "../agents/installer.ts";
import type { Site } from "../install-paths.ts";
import { backUp, type Entry, fingerprint, readLedger, record } from "./installed.ts";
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

/** A file's text now and as it should be. Null is no file. */
export interface Change {
  file: AgentFile;
  before: string | null;
  after: string | null;
}

function plan(file: AgentFile, edit: (before: string | null) => string | null): Change {
  return about(file.path, () => {
    const before = readExactly(file.path);
    const after = edit(before);
    if (after !== before) requireWritable(file.path);
    return { file, before, after };
  });
}

export function planInstall(file: AgentFile): Change {
  return plan(file, (before) =>
    "text" in file ? file.text : editSettings(file.path, before, (root) => addSettings(root, file.settings)),
  );
}

function withoutOurs({ path, settings }: SharedFile, text: string | null, entry: Entry | undefined): string | null {
  const original = entry?.original ? readExactly(entry.original) : null;
  const wasMade = entry?.original === null;
  const untouched = entry?.written === fingerprint(text) && (wasMade || original !== null);
  // The original goes through the same removal: it may have come with hooks, from another machine's dotfiles.
  const rest = editSettings(path, untouched ? original : text, (root) =>
    removeSettings(root, settings, parseSettings(path, original)),
  );
  const hasComments = /^\s*(#|\/[/*])/m.test(rest ?? "");
  return wasMade && !hasComments && onlyDefaults(parseSettings(path, rest), settings) ? null : rest;
}

export function planRemoval(file: AgentFile, entry: Entry | undefined): Change {
  return plan(file, (before) => ("text" in file ? null : withoutOurs(file, before, entry)));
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

export function install(site: Site, { agent, version }: Pick<Entry, "agent" | "version">, change: Change): void {
  const { file, before, after } = change;
  const entry = before === null ? undefined : readLedger(site.home)[file.path];
  const backup =
    before === null || (entry && after === before)
      ? null
      : about(file.path, () => backUp(site.home, agent, file.path, before));
  // Recorded first: after a crash in between, the fingerprint does not match, and only our entries are removed.
  record(site.home, file.path, {
    agent,
    version,
    file,
    site,
    original: entry ? entry.original : backup,
    written: !entry || entry.written === fingerprint(before) ? fingerprint(after) : null,
    madeFolder: entry?.madeFolder ?? firstMissingFolder(file.path),
  });
  write(change);
}

export function uninstall(home: string, agent: Agent, change: Change): void {
  const { file, before, after } = change;
  const entry = readLedger(home)[file.path];
  if (before !== null && after !== before) about(file.path, () => backUp(home, agent, file.path, before));
  write(change);
  if (!entry) return;
  for (let folder = dirname(file.path); entry.madeFolder && folder.startsWith(entry.madeFolder); ) {
    if (!existsSync(folder) || readdirSync(folder).length > 0) break;
    rmdirSync(folder);
    folder = dirname(folder);
  }
  record(home, file.path, undefined);
}
