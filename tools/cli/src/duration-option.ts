import { DURATION_FORMS, formatDuration, parseDuration, UserError } from "@agentbeacon/contract";

/** An option's duration in milliseconds. */
export function durationOption(flag: string, text: string, mostMs: number): number {
  const ms = parseDuration(text);
  if (ms === null) throw new UserError(`${flag}: "${text}" is not ${DURATION_FORMS}.`);
  if (ms > mostMs) throw new UserError(`${flag}: ${text} is over the limit of ${formatDuration(mostMs)}.`);
  return ms;
}
