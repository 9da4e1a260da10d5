import { UserError } from "@agentbeacon/contract";
import { type Environment, readEnvironment, readSwitch } from "@agentbeacon/contract/home";
import { PROXY_VARIABLES } from "#client";
import { log } from "./log.ts";

/** `outage`: only when the gateway cannot be reached. `always`: as `on`, and also while this machine has no session. */
export type DesktopMode = "on" | "off" | "outage" | "always";

export interface ReporterSettings {
  sendText: boolean;
  presence: boolean;
  desktopNotifications: DesktopMode;
  /** The person's own endless commands, in addition to the known ones. */
  endlessCommands: string[];
  ignoredFolders: string[];
}

const listOf = (text = ""): string[] => text.split(",").flatMap((item) => item.trim() || []);

function readDesktopMode(settings: Environment): DesktopMode {
  const text = settings.AGENTBEACON_DESKTOP_NOTIFICATIONS;
  const word = text?.toLowerCase();
  if (word === "outage" || word === "always") return word;
  try {
    return readSwitch(settings, "DESKTOP_NOTIFICATIONS", true) ? "on" : "off";
  } catch {
    throw new UserError(`AGENTBEACON_DESKTOP_NOTIFICATIONS: "${text}" is none of on, off, outage and always.`);
  }
}

/** The work machine's settings. Throws a UserError that names the one at fault. */
export function readReporterSettings(home: string, env: Environment = process.env): ReporterSettings {
  const settings = readEnvironment({ ...env, AGENTBEACON_HOME: home });
  return {
    sendText: readSwitch(settings, "SEND_TEXT", true),
    presence: readSwitch(settings, "PRESENCE", true),
    desktopNotifications: readDesktopMode(settings),
    endlessCommands: listOf(settings.AGENTBEACON_ENDLESS_COMMANDS),
    ignoredFolders: listOf(settings.AGENTBEACON_IGNORE_FOLDERS),
  };
}

/** The variables needed to reach the person's desktop, and to trust a private certificate authority. */
const MACHINE_VARIABLES = [
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "DBUS_SESSION_BUS_ADDRESS",
  "NODE_EXTRA_CA_CERTS",
];
const COURIER_SETTINGS = ["AGENTBEACON_SEND_TEXT", "AGENTBEACON_PRESENCE", "AGENTBEACON_DESKTOP_NOTIFICATIONS"];

function pick(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

export function machineVariables(env: Environment): Environment {
  return pick(env, MACHINE_VARIABLES);
}

export function proxyVariables(env: Environment): Environment {
  return pick(env, PROXY_VARIABLES);
}

/** The variables that say how a gateway is reached. */
export function wayVariables(env: Environment): Environment {
  return pick(env, [...PROXY_VARIABLES, "NODE_EXTRA_CA_CERTS"]);
}

/**
 * The variables of a hook's environment that are stored with each entry. The courier's own may be weeks out of date.
 * A proxy's address may hold a password, so they are never sent or logged.
 */
export function courierVariables(env: Environment): Environment {
  return pick(env, [...COURIER_SETTINGS, ...MACHINE_VARIABLES, ...PROXY_VARIABLES]);
}

/**
 * The settings, or cautious defaults if they cannot be read. A typo must neither lose an alert nor send text that was
 * meant to be withheld.
 */
export function settingsOrCautious(home: string, env: Environment = process.env): ReporterSettings {
  try {
    return readReporterSettings(home, env);
  } catch (error) {
    log(home, "settings (no text is sent until this is mended)", error);
    return { sendText: false, presence: false, desktopNotifications: "on", endlessCommands: [], ignoredFolders: [] };
  }
}
