import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import { unlessGone } from "#files";
import type { Table } from "../agents/installer.ts";
import { parseJsonc, patchJsonc } from "./jsonc.ts";
import { parseToml, patchToml } from "./toml.ts";

const BYTE_ORDER_MARK = /^\uFEFF/;

/** Does something with a file, and names the file in what goes wrong. */
export function about<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof UserError) && codeOf(error) === undefined) throw error;
    throw new UserError(`${path}: ${messageOf(error)}.`, "invalid_input", { cause: error });
  }
}

/** With its byte order mark, so that writing it back changes nothing. Null when there is no such file. */
export function readExactly(path: string): string | null {
  const bytes = unlessGone(() => readFileSync(path));
  if (!bytes) return null;
  const text = bytes.toString();
  if (text.includes("\0") || !bytes.equals(Buffer.from(text))) throw new UserError("it is not saved as UTF-8 text");
  return text;
}

function isToml(path: string): boolean {
  return path.endsWith(".toml");
}

export function parseSettings(path: string, text: string | null): Table {
  return (isToml(path) ? parseToml : parseJsonc)(text?.replace(BYTE_ORDER_MARK, "") ?? "");
}

/** A missing file reads as empty. */
export function readSettings(path: string): Table {
  return about(path, () => parseSettings(path, readExactly(path)));
}

/** A file's text after a change to its parsed settings. Comments, layout and line endings stay. */
export function editSettings(path: string, text: string | null, change: (root: Table) => void): string | null {
  const wanted = parseSettings(path, text);
  change(wanted);
  // The TOML parser's tables have no prototype, and a clone's do.
  const comparable = (root: Table): Table => (isToml(path) ? structuredClone(root) : root);
  const isWanted = (candidate: string | null): boolean =>
    isDeepStrictEqual(comparable(parseSettings(path, candidate)), comparable(wanted));
  if (isWanted(text)) return text;
  const mark = BYTE_ORDER_MARK.exec(text ?? "")?.[0] ?? "";
  const edited = mark + (isToml(path) ? patchToml : patchJsonc)(text?.slice(mark.length) ?? "", wanted);
  if (!isWanted(edited)) throw new UserError("it cannot be edited without changing its other settings");
  return edited;
}

function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** Where a link ends, also if nothing is there yet. Dotfiles are often links into a repository. */
export function targetOf(path: string): string {
  const real = unlessGone(() => realpathSync(path));
  return real ?? (isLink(path) ? targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path);
}

/** Renaming over a file ignores its mode, so the mode is honoured here. */
export function requireWritable(path: string): void {
  const target = targetOf(path);
  const present = statSync(target, { throwIfNoEntry: false });
  if (present && !(present.mode & 0o200)) throw new UserError("it is read-only");
  unlessGone(() => accessSync(dirname(target), constants.W_OK));
}

/** A reader sees the old text or the new. Links, the mode and the owner stay; a new file is private. */
export function replaceFile(path: string, text: string): void {
  const target = targetOf(path);
  const present = statSync(target, { throwIfNoEntry: false });
  const draft = join(dirname(target), `.${basename(target)}.${process.pid}`);
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    if (present && process.getuid?.() === 0) chownSync(draft, present.uid, present.gid);
    if (present) chmodSync(draft, present.mode & 0o7777);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
