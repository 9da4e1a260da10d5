import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "@agentbeacon/contract";
import { readTextFile } from "@agentbeacon/contract/home";

/** What `action` gives, or undefined when its file is not there: several processes share the reporter's folders. */
export function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function makeFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** The names in a folder, sorted, without those that begin with a dot, as half-written files do. */
export function namesIn(folder: string): string[] {
  return (unlessGone(() => readdirSync(folder)) ?? []).filter((name) => !name.startsWith(".")).sort();
}

/** A reader sees the old file or the new one, never half of one. */
export function writeJson(path: string, value: unknown, { flush = false } = {}): void {
  makeFolder(dirname(path));
  const draft = join(dirname(path), `.${basename(path)}.${process.pid}`);
  try {
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush });
  } catch (error) {
    // On a full disk the temporary file is created but cannot be filled, so remove it.
    if (existsSync(draft)) rmSync(draft);
    throw error;
  }
  renameSync(draft, path);
}

export function appendLine(path: string, line: string): void {
  makeFolder(dirname(path));
  appendFileSync(path, `${line}\n`, { mode: 0o600 });
}

/** Undefined for text that a power cut or a full disk left unfinished. */
export function parseWhole<T>(text: string): T | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

export function readJson<T>(path: string): T | undefined {
  return parseWhole(readTextFile(path) ?? "null");
}

export function readJsonLines<T>(path: string): T[] {
  return (readTextFile(path) ?? "")
    .split("\n")
    .filter(Boolean)
    .map((line) => parseWhole<T>(line))
    .filter((value) => value !== undefined);
}
