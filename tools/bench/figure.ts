/** One result of a benchmark. */
export interface Figure {
  name: string;
  measured: string;
  target: string;
  met: boolean;
}

export type Benchmark = () => Promise<Figure[]>;

/** `share` is from 0 to 1. */
export function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? Number.NaN;
}

export const median = (samples: readonly number[]): number => percentile(samples, 0.5);

/** Formats a number to three significant digits. */
export const rounded = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en");
