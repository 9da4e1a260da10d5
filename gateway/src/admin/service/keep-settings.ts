import { join } from "node:path";
import { UserError } from "@agentbeacon/contract";
import { type Environment, readEnvironment } from "@agentbeacon/contract/home";
import { appendLine } from "#files";
import { WORK_MACHINE_SETTINGS } from "../../settings.ts";
import { fullName } from "../../settings-reader.ts";

/** These say nothing to a gateway, and in `.env` they would apply to every agent on this machine. */
const NOT_THE_GATEWAYS = WORK_MACHINE_SETTINGS.map(fullName);

function lineOf([name, value = ""]: [string, string | undefined]): string {
  // Not double quotes, within which \n would be read as a line break.
  const quote = ["'", "`"].find((sign) => !value.includes(sign));
  if (quote && !value.includes("\n")) return `${name}=${quote}${value}${quote}`;
  throw new UserError(`${name} is set in this shell, where a service does not see it. Move it to .env.`);
}

/**
 * Adds to the home folder's `.env` the settings that only this shell has, and returns their names. A service does not
 * get the shell's environment, and one without the webhook's address would run well and alert nobody.
 */
export function keepSettings(env: Environment, home: string): string[] {
  const saved = readEnvironment({ AGENTBEACON_HOME: home });
  const unsaved = Object.entries(readEnvironment(env)).filter(
    ([name, value]) => saved[name] !== value && !NOT_THE_GATEWAYS.includes(name),
  );
  if (unsaved.length > 0) {
    const heading = "\n# From the shell that ran `agentbeacon service install`. A later line overrides an earlier one.";
    appendLine(join(home, ".env"), [heading, ...unsaved.map(lineOf)].join("\n"));
  }
  return unsaved.map(([name]) => name);
}
