import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parse } from "dotenv";
import { codeOf, messageOf, UserError } from "./errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The one folder for data and settings. */
export function homeFolder(env: Environment = process.env): string {
  const named = env.AGENTBEACON_HOME?.trim();
  return named ? resolve(named.replace(/^~(?=\/|$)/, homedir())) : join(homedir(), ".agentbeacon");
}

/** A text file without its byte order mark, or null when there is none. */
export function readTextFile(path: string): string | null {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return null;
    throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
  }
}

/**
 * What is wrong with a line of `.env`, if anything. dotenv silently skips what it cannot read, and a skipped webhook
 * address would lose alerts.
 */
function faultOf(line: string, values: Environment): string | null {
  const [, name, rest = ""] = /^\s*(?:export\s+)?(AGENTBEACON_\w+)(.*)/.exec(line) ?? [];
  if (name === undefined) return /^[^#]*AGENTBEACON_/i.test(line) ? "write it as AGENTBEACON_NAME=value." : null;
  if (values[name] === undefined) return `${name} needs "=" before its value.`;
  if (/^\s*=\s*[“”‘’„]/.test(rest)) return `${name} is in curly quotes. Use straight ones, or none.`;
  if (/^["']/.test(values[name]) && !values[name].endsWith(values[name].charAt(0)))
    return `${name} has an unclosed quote.`;
  if (/^\s*=\s*[^\s"'`#]*#\S/.test(rest))
    return `${name} holds a "#", which starts a comment. Put the value in quotes.`;
  return null;
}

function readEnvFile(path: string): Environment {
  const text = readTextFile(path);
  if (text === null) return {};
  if (text.includes("\0")) throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const values = parse(text);
  text.split(/\r\n?|\n/).forEach((line, index) => {
    const fault = faultOf(line, values);
    if (fault) throw new UserError(`${path}, line ${index + 1}: ${fault}`);
  });
  return values;
}

/** The `AGENTBEACON_` settings: the environment's, over those in the home folder's `.env`. Empty means unset. */
export function readEnvironment(env: Environment = process.env): Environment {
  const home = homeFolder(env);
  const settings: Record<string, string> = {};
  for (const source of [readEnvFile(join(home, ".env")), env]) {
    for (const [name, value] of Object.entries(source)) {
      if (name.startsWith("AGENTBEACON_") && value?.trim()) settings[name] = value.trim();
    }
  }
  return { ...settings, AGENTBEACON_HOME: home };
}

const SWITCHES = new Map([
  ...["true", "1", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "0", "no", "off"].map((word) => [word, false] as const),
]);

/** An on/off setting, by its name without the prefix. */
export function readSwitch(settings: Environment, name: string, fallback: boolean): boolean {
  const text = settings[`AGENTBEACON_${name}`];
  const value = text === undefined ? fallback : SWITCHES.get(text.toLowerCase());
  if (value === undefined)
    throw new UserError(`AGENTBEACON_${name}: "${text}" is neither on nor off. Use true or false.`);
  return value;
}
