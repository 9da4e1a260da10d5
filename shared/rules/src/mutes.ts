import type { Facts, Instant } from "./facts.ts";

/** Keeps one session, one project or, with neither named, everything from alerting. */
export interface Mute {
  key: string | null;
  project: string | null;
  until: Instant;
}

export const isSameProject = (a: string | null, b: string | null): boolean => a?.toLowerCase() === b?.toLowerCase();

/** When the last mute of this session ends, or undefined if none is in force. */
export function mutedUntil(
  mutes: readonly Mute[],
  { key, project }: Pick<Facts, "key" | "project">,
  now: Instant,
): Instant | undefined {
  let last: Instant | undefined;
  for (const mute of mutes) {
    const covers = mute.key ? mute.key === key : mute.project === null || isSameProject(mute.project, project);
    if (covers && mute.until > (last ?? now)) last = mute.until;
  }
  return last;
}
