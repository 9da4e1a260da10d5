/** Minutes after local midnight. `from` is after `until` when the span crosses midnight. */
export interface QuietHours {
  from: number;
  until: number;
}

/** Reads `22:00-07:00` or `22-7`. Null when the text is not such a span. */
export function parseQuietHours(text: string): QuietHours | null {
  const minutes = text.split(/\s*(?:-|–|—|to)\s*/).map((time) => {
    const [, hour, minute = "0"] = /^([01]?\d|2[0-4])(?:[:.]([0-5]\d))?$/.exec(time.trim()) ?? [];
    return (Number(hour) * 60 + Number(minute)) % (24 * 60);
  });
  const [from = Number.NaN, until = Number.NaN] = minutes;
  return minutes.length === 2 && !Number.isNaN(from + until) && from !== until ? { from, until } : null;
}

export function isQuiet(hours: QuietHours | null, minuteOfDay: number): boolean {
  if (!hours) return false;
  const [started, notOver] = [minuteOfDay >= hours.from, minuteOfDay < hours.until];
  return hours.from < hours.until ? started && notOver : started || notOver;
}
