import { type Facts, isBackgroundWait, isDeclaredWait } from "./facts.ts";
import type { Step, Timing } from "./step.ts";

/** When a `working` session goes stale if nothing more is heard. */
export function stalesAt(facts: Facts, { rules, listeningFrom }: Timing): number | null {
  // A supervised command without hooks reports nothing until it exits, so only its deadline applies to it.
  const mute = facts.supervisor !== null && !facts.hooked;
  if (facts.shown?.status !== "working" || facts.stale || mute || rules.staleAfter === 0) return null;
  return Math.max(facts.heardAt + rules.staleAfter, listeningFrom);
}

/** Whether the session's progress depends on its machine being awake. A declared wait does not. */
export function dependsOnMachine({ watched, ended, stale, shown, waits, helper }: Facts): boolean {
  if (!watched || ended || stale || helper || !shown) return false;
  return shown.status === "working" || (shown.status === "waiting" && !waits.some(isDeclaredWait));
}

/**
 * Revives a session whose machine is back. Its run and background deadlines move by the time away, so waking brings no
 * burst of alerts.
 */
export function resumeWithMachine({ facts, context }: Step, awayMs: number): void {
  if (facts.stale !== "machine") return;
  facts.stale = null;
  facts.heardAt = context.now;
  for (const wait of facts.waits.filter(isBackgroundWait)) wait.deadline += awayMs;
  if (typeof facts.runDeadline === "number") facts.runDeadline += awayMs;
}
