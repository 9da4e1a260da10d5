import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import type { Environment } from "@agentbeacon/contract/home";
import { unlessGone } from "#files";

/** A memory plugin's daemon runs sessions of its own there. */
const HOUSEKEEPING = /\/\.claude-mem\/observer-sessions(?:\/|$)/;

export const NOT_REPORTED = "Not reported: this session is set to be ignored.";

/** Only a command's own environment counts: in `.env` the variable would silence the whole machine. */
export function isIgnoredCommand({ AGENTBEACON_IGNORE = "" }: Environment): boolean {
  return /^(?:1|true|yes|on)$/i.test(AGENTBEACON_IGNORE.trim());
}

/** Whether a session that began in this folder is not reported. `ignored` are the person's folders, as they typed them. */
export function isIgnoredFolder(folder: string | undefined, ignored: readonly string[]): boolean {
  if (!folder) return false;
  const paths = ignored.map((typed) => resolve(homedir(), typed.replace(/^(?:~|\$HOME)(?:\/|$)/, "")));
  const real = paths.flatMap((path) => unlessGone(() => realpathSync(path)) ?? []);
  const within = (path: string): boolean =>
    `${resolve(folder)}${sep}`.startsWith(path.endsWith(sep) ? path : path + sep);
  return HOUSEKEEPING.test(folder) || [...paths, ...real].some(within);
}
