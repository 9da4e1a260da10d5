import { COLOURS, DURATION_FORMS, parseDuration, STATUSES, type Status, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { SettingsReader } from "../../settings-reader.ts";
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

/** Begins the names of the broker's login, which only `hue run` reads. */
export const BROKER_PREFIX = "HUE_MQTT";
const BROKER_SETTINGS = ["USERNAME", "PASSWORD", "CA", "CERT", "KEY"].map((suffix) => `${BROKER_PREFIX}_${suffix}`);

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
  const read = new SettingsReader(env);
  read.allow(...BROKER_SETTINGS);
  // A duration of 0 means for ever.
  const readTime = (name: string, fallback: string): number =>
    read.parsed(name, fallback, parseDuration, DURATION_FORMS) || Number.POSITIVE_INFINITY;
  const readColour = (status: Status): Point =>
    read.parsed(
      `HUE_COLOUR_${status.toUpperCase()}`,
      COLOURS[status],
      parseColour,
      "a colour such as ffb020, other than black",
    );

  const settings: HueSettings = {
    mode: read.choice("HUE_MODE", ["all", "alerts"], "all or alerts"),
    colours: Object.fromEntries(STATUSES.map((status) => [status, readColour(status)])) as HueSettings["colours"],
    brightness: read.parsed("HUE_BRIGHTNESS", "100", parsePercent, "a percentage from 1 to 100"),
    completedForMs: readTime("HUE_COMPLETED_FOR", "30s"),
    failedForMs: readTime("HUE_FAILED_FOR", "15m"),
  };
  const [unknown] = read.unknown("HUE_");
  if (unknown) {
    const endings = read.known().map((name) => name.slice("HUE_".length));
    throw new UserError(`${unknown} is not a setting. After AGENTBEACON_HUE_ comes one of ${endings.join(", ")}.`);
  }
  return settings;
}
