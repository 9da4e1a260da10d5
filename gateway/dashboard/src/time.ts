import { useEffect, useState } from "preact/hooks";

let skew = 0;

/** Makes the page count by the gateway's clock, so that countdowns are right on a device whose own clock is wrong. */
export function setGatewayTime(time: string): void {
  skew = Date.parse(time) - Date.now();
}

export const now = (): number => Date.now() + skew;

const tickers = new Set<(now: number) => void>();
setInterval(() => {
  if (!document.hidden) for (const tick of tickers) tick(now());
}, 1000);

/** The gateway's time. The component that calls this is drawn again every second. */
export function useNow(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    tickers.add(tick);
    return () => void tickers.delete(tick);
  }, []);
  return now();
}

type When = number | string | Date;

function formatter(options: Intl.DateTimeFormatOptions): (when: When) => string {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (when) => format.format(new Date(when));
}

export const clockTime = formatter({ timeStyle: "short" });
export const hourName = formatter({ hour: "numeric" });
export const weekday = formatter({ weekday: "short" });
export const shortDate = formatter({ month: "short", day: "numeric" });
export const fullTime = formatter({ dateStyle: "medium", timeStyle: "medium" });
const longDate = formatter({ weekday: "long", month: "long", day: "numeric" });

/**
 * The local midnight that begins the day of `when`, or a later day. It counts calendar days, since a day is not always
 * 24 hours.
 */
export function midnight(when: When, daysLater = 0): Date {
  const date = new Date(when);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater);
}

/** `2030-01-15`, as a date field has it. */
export function dayId(when: When): string {
  const date = new Date(when);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function parseDay(id = ""): Date | null {
  const date = new Date(`${id}T00:00`);
  return Number.isNaN(date.getTime()) ? null : date;
}

export function dayName(when: When): string {
  if (dayId(when) === dayId(now())) return "Today";
  return dayId(when) === dayId(midnight(now(), -1)) ? "Yesterday" : longDate(when);
}

/** The time of day, with the date unless that is today. */
export function moment(when: When): string {
  return dayId(when) === dayId(now()) ? clockTime(when) : `${shortDate(when)}, ${clockTime(when)}`;
}
