const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const TERM = /(\d+(?:\.\d+)?)\s*(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*/gy;

export const DURATION_FORMS = "a duration such as 90s, 30m, 2h or 1h30m, or plain seconds";

/** Milliseconds, or null when the text is not a duration. */
export function parseDuration(input: string | number): number | null {
  const text = String(input).trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  let total = 0;
  let read = 0;
  for (const [term, amount, unit = ""] of text.matchAll(TERM)) {
    total += Number(amount) * UNIT_MS[(unit === "ms" ? unit : unit[0]) as keyof typeof UNIT_MS];
    read += term.length;
  }
  return read > 0 && read === text.length ? Math.round(total) : null;
}

/** `45s`, `12m`, `1h 30m`, `3d 4h`: as exact as a glance needs. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m`;
  if (hours < 24) return minutes % 60 ? `${hours}h ${minutes % 60}m` : `${hours}h`;
  const days = Math.floor(hours / 24);
  return hours % 24 ? `${days}d ${hours % 24}h` : `${days}d`;
}
