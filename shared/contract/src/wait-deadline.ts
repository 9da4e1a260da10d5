import { parseDuration } from "./duration.ts";
import { UserError } from "./errors.ts";
import { LIMITS } from "./limits.ts";

const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i;

/** How many milliseconds from `now` a deadline is. Throws when it is no deadline that a wait may have. */
export function timeUntilDeadline(deadline: string | number, now: number, field = "wait.deadline"): number {
  const text = String(deadline).trim();
  const refuse = (problem: string): UserError => new UserError(`${field}: ${problem}`, "invalid_deadline");
  const ms = ISO_TIME.test(text) ? Date.parse(text) - now : parseDuration(text);
  if (ms === null || Number.isNaN(ms)) {
    throw refuse(
      `"${text}" is neither a duration such as 20m nor an ISO time with a zone, such as 2030-01-02T03:04:05Z.`,
    );
  }
  if (ms <= 0)
    throw refuse(`${text} is ${ms === 0 ? "zero" : "in the past"}. Give a time that is still to come, such as 20m.`);
  if (ms > LIMITS.longestWaitMs)
    throw refuse(`${text} is over the limit of 7 days. Give a shorter one, and extend it later.`);
  return ms;
}
