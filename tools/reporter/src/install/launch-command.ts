// The shell command by which an agent's settings start the launcher. A host and its containers may share one settings
// file, so the command lists a launcher for each of them, and runs the first that works where it is run.
import type { Table } from "../agents/installer.ts";

export interface LaunchCommand {
  launchers: string[];
  /** The launcher's arguments, such as `hook codex`. They need no quotes. */
  words: string;
  /** Where the agent's shell is /bin/sh, it runs the launcher itself. That saves a tenth of a tool call's hook. */
  sourced?: boolean;
}

const IS_SH = 'test "$0" = /bin/sh';

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function unquote(word: string): string {
  return word.startsWith("'") ? word.slice(1, -1).replaceAll(`'\\''`, "'") : word;
}

/** It reads the same in sh, zsh and fish. Codex asks for trust again whenever this text changes. */
export function formatCommand({ launchers, words, sourced }: LaunchCommand): string {
  const steps = launchers.map(quote).flatMap((path, index) => {
    // A server replaces the shell where it can, so that the agent's signals reach it. A hook must not: an agent takes any
    // exit code but 0 as a refusal.
    if (/^(?:mcp|inbox) /.test(words) && index === launchers.length - 1)
      return [`test -f ${path} && exec /bin/sh ${path} ${words}`];
    const started = `test -f ${path} && /bin/sh ${path} ${words} && exit`;
    // With `command`, a damaged launcher does not end the shell.
    return sourced ? [`${IS_SH} && test -f ${path} && set -- ${path} ${words} && command . "$1"`, started] : [started];
  });
  // An agent reports an error if a hook leaves a long input unread.
  const drain = words.startsWith("hook ") ? ["cat >/dev/null 2>&1"] : [];
  return [...steps, ...drain, "true"].join("; ");
}

const STEP = /test -f ((?:'[^']*'|\\'|[^\s'\\])+) && (?:exec )?\/bin\/sh \1 ([\w -]*\w)/g;

export function parseCommand(command: unknown): LaunchCommand | undefined {
  const steps = typeof command === "string" ? [...command.matchAll(STEP)] : [];
  const launchers = steps.map(([, path = ""]) => unquote(path));
  const isOurs = steps.length > 0 && launchers.every((path) => path.endsWith("/launcher/agentbeacon.sh"));
  return isOurs ? { launchers, words: steps[0]?.[2] ?? "", sourced: String(command).startsWith(IS_SH) } : undefined;
}

type Relist = (launchers: string[]) => string[];

/** A copy of parsed settings, in which `relist` has chosen the launchers of each of our commands. */
export function relisted<T>(value: T, relist: Relist): T {
  const command = parseCommand(value);
  if (command) return formatCommand({ ...command, launchers: relist(command.launchers) }) as T;
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  const copy = (Array.isArray(value) ? [] : {}) as Table;
  for (const [key, item] of Object.entries(value)) copy[key] = relisted(item, relist);
  return copy as T;
}

/** As `relisted`, for a file that is AgentBeacon's alone. There each command is a string in JSON. */
export function relistedText(text: string, relist: Relist): string {
  return text.replace(/"test -f (?:[^"\\\n]|\\["\\/bfnrt]|\\u[\da-f]{4})*"/g, (json) =>
    JSON.stringify(relisted(JSON.parse(json), relist)),
  );
}
