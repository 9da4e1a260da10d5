import type { Publication } from "./publications.ts";

/** Chooses which waiting alerts to drop so that `most` remain: the oldest ones, from the sources that have the most. */
export function alertsToDrop(alerts: Publication[], most: number): Set<Publication> {
  const counts = new Map<string | undefined, number>();
  const newestFirst = alerts.toReversed().map((alert) => {
    const nth = (counts.get(alert.source) ?? 0) + 1;
    counts.set(alert.source, nth);
    return { alert, nth };
  });
  return new Set(
    newestFirst
      .sort((a, b) => a.nth - b.nth)
      .slice(most)
      .map(({ alert }) => alert),
  );
}
