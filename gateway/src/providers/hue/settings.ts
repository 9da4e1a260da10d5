import { COLOURS, DURATION_FORMS, parseDuration, STATUSES, type Status, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { pointOf } from "./colour.ts";
import type { Point } from "./resources.ts";

export interface HueSettings {
  mode: "all" | "alerts";
  colours: Record<Status, Point>;
  /** Percent. */
  brightness: number;
  completedForMs: number;
  failedForMs: number;
}

const PREFIX = "AGENTBEACON_HUE_";
/** The broker's login for `hue run`, which reads the values itself. */
export const BROKER_PREFIX = `${PREFIX}MQTT`;

function parseColour(text: string): Point | null {
  const digits = /^#?([0-9a-f]{3}|[0-9a-f]{6})$/i.exec(text)?.[1];
  if (!digits || /^0+$/.test(digits)) return null;
  return pointOf(`#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`);
}

function parsePercent(text: string): number | null {
  const percent = Number(/^(\d+(?:\.\d+)?)\s*%?$/.exec(text)?.[1]);
  return percent >= 1 && percent <= 100 ? percent : null;
}

export function readHueSettings(env: Environment): HueSettings {
  const known = ["MQTT_USERNAME", "MQTT_PASSWORD", "MQTT_CA", "MQTT_CERT", "MQTT_KEY"];
  function read<T>(suffix: string, fallback: string, parse: (text: string) => T | null | undefined, form: string): T {
    known.push(suffix);
    const text = env[PREFIX + suffix] ?? fallback;
    const value = parse(text);
    if (value === null || value === undefined) throw new UserError(`${PREFIX}${suffix}: "${text}" is not ${form}.`);
    return value;
  }
  const readTime = (suffix: string, fallback: string): number =>
    read(suffix, fallback, parseDuration, DURATION_FORMS) || Number.POSITIVE_INFINITY;
  const readColour = (status: Status): Point =>
    read(`COLOUR_${status.toUpperCase()}`, COLOURS[status], parseColour, "a colour such as ffb020, other than black");
  const modes = ["all", "alerts"] as const;

  const settings: HueSettings = {
    mode: read("MODE", "all", (text) => modes.find((mode) => mode === text.toLowerCase()), "all or alerts"),
    colours: Object.fromEntries(STATUSES.map((status) => [status, readColour(status)])) as HueSettings["colours"],
    brightness: read("BRIGHTNESS", "100", parsePercent, "a percentage from 1 to 100"),
    completedForMs: readTime("COMPLETED_FOR", "30s"),
    failedForMs: readTime("FAILED_FOR", "15m"),
  };
  for (const name of Object.keys(env)) {
    if (name.startsWith(PREFIX) && !known.includes(name.slice(PREFIX.length)))
      throw new UserError(`${name} is not a setting. After ${PREFIX} comes one of ${known.join(", ")}.`);
  }
  return settings;
}
