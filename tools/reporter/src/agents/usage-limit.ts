import { parseDuration } from "@agentbeacon/contract";

/** `resetsAt` is milliseconds since 1970. */
export interface UsageLimit {
  resetsAt?: number;
}

const LIMIT =
  /usage.limit|(?:hit|reached|exceeded) your .{0,30}limit|limit (?:has been )?reached|spend(?:ing)? limit|\bquota\b|credit balance|rate.limit/i;
const OTHER_LIMIT = /context|token limit|turn limit|disk quota/i;
const CLOCK_TIME =
  /(?:resets?|again)(?: at| on)? (?:([a-z]{3})[a-z]* (\d\d?)\w*,? (?:\d{4},? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAY = 86_400_000;

/** How far a time zone's clocks are ahead of UTC. An unknown zone counts as this machine's. */
function offsetOf(zone: string | undefined, at: number): number {
  const isKnown = zone === "UTC" || Intl.supportedValuesOf("timeZone").includes(zone ?? "");
  // Sweden writes local time as ISO does.
  const shown = new Date(at).toLocaleString("sv", { timeZone: isKnown ? zone : undefined });
  return Date.parse(`${shown.replace(" ", "T")}Z`) - Math.floor(at / 1000) * 1000;
}

/** Such as "resets 3pm (Europe/Berlin)", "try again at Jan 3rd, 2030 11:03 AM" or "try again in 2 hours 5 minutes". */
function resetTimeIn(message: string, now: number): number | undefined {
  const span = parseDuration(/(?:resets?|again) in ((?:\d+(?:\.\d+)? ?[a-z]+ ?)+)/i.exec(message)?.[1] ?? "");
  if (span !== null) return now + span;
  const [, month, day, hour, minute = "0", half = "", zone] = CLOCK_TIME.exec(message) ?? [];
  if (hour === undefined) return undefined;
  const local = new Date(now + offsetOf(zone, now));
  const reset = new Date(local);
  reset.setUTCHours((Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0), Number(minute), 0, 0);
  if (month && !MONTHS.includes(month.toLowerCase())) return undefined;
  if (month) reset.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  // The time is given to the minute, so one that has only just passed is still today's.
  if (reset.getTime() < local.getTime() - 60_000) {
    if (month) reset.setUTCFullYear(reset.getUTCFullYear() + 1);
    else reset.setTime(reset.getTime() + DAY);
  }
  return reset.getTime() - offsetOf(zone, reset.getTime() - offsetOf(zone, now));
}

/** The usage limit that an error's text tells of, if any. `known` is what the agent has said of it apart from the text. */
export function usageLimitIn(message: string | undefined, now: number, known?: UsageLimit): UsageLimit | undefined {
  const words = message?.slice(0, 2000) ?? "";
  if (!known && (!LIMIT.test(words) || OTHER_LIMIT.test(words))) return undefined;
  return { ...known, resetsAt: known?.resetsAt ?? resetTimeIn(words, now) };
}
