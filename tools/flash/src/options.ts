import { resolve } from "node:path";
import { tokenNameSchema, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { type Command, InvalidArgumentError } from "commander";
import { parseBrokerAddress } from "./broker-address.ts";
import { readAuthority } from "./certificates.ts";
import type { SetUp } from "./set-up.ts";
import { checkWifi, passwordFrom } from "./wifi.ts";

/** What `flash` and `provision` both take. */
export interface SharedOptions {
  port?: string;
  ssid?: string;
  mqtt?: string;
  ca?: string;
  name?: string;
}

/** `npm run flash` runs in the clone's root, so resolve a path against the folder where the person typed it. */
export function typedPath(path: string): string {
  const { npm_lifecycle_event: script, INIT_CWD: folder } = process.env;
  return script === "flash" && folder ? resolve(folder, path) : path;
}

export function addPortOption(command: Command): Command {
  return command.option("--port <path>", "the board's serial port (default: found by its USB id)");
}

export function addSharedOptions(command: Command): Command {
  return addPortOption(command)
    .option("--ssid <name>", "the Wi-Fi network; its password is asked for, or read from AGENTBEACON_WIFI_PASSWORD")
    .option("--mqtt <address>", "where the board finds the broker: HOST[:PORT] or mqtt[s]://… (default: the gateway's)")
    .option("--ca <file>", "the certificate of the private authority behind an mqtts broker", typedPath)
    .option("--name <name>", "the name of the display's token (default: display- and the board's id)");
}

/** Refuses bad input before any port is opened. */
export function readSetUp({ ssid, mqtt, ca, name }: SharedOptions, env: Environment): SetUp {
  const wifi = { ssid, password: passwordFrom(env) };
  checkWifi(wifi);
  const fault = name === undefined ? undefined : tokenNameSchema.safeParse(name).error?.issues[0];
  if (fault) throw new UserError(`--name ${fault.message}.`);
  const address = mqtt === undefined ? undefined : parseBrokerAddress(mqtt);
  return { wifi, broker: { address, authority: ca === undefined ? undefined : readAuthority(ca), name } };
}

export function wholeNumber(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
    if (value >= lowest && value <= highest) return value;
    throw new InvalidArgumentError(`It takes a whole number from ${lowest} to ${highest}.`);
  };
}
