import { remind } from "./alerts.ts";
import { letRunOn, mayRunOn } from "./background.ts";
import { leave, leavesAt, settle } from "./episodes.ts";
import { allNews, type Facts, type Instant, isDeclaredWait, type OpenWait } from "./facts.ts";
import { expireRun } from "./runs.ts";
import { stalesAt } from "./silence.ts";
import type { Step, Timing } from "./step.ts";
import { letResultStand } from "./turns.ts";
import { expireWait } from "./waits.ts";

/** While a machine sleeps, the deadlines of what runs on it stand still. */
const paused = (facts: Facts): boolean => facts.stale === "machine";

/**
 * Puts off a deadline that passed while the gateway was away until couriers can have reported: the work may have ended
 * in time.
 */
const onceHeard = (deadline: Instant, { awakeSince, listeningFrom }: Timing): Instant =>
  deadline < awakeSince ? listeningFrom : deadline;

function waitExpiresAt(facts: Facts, wait: OpenWait, timing: Timing): Instant | null {
  if (isDeclaredWait(wait)) return wait.deadline;
  return paused(facts) ? null : onceHeard(wait.deadline, timing);
}

function runExpiresAt(facts: Facts, timing: Timing): Instant | null {
  // A stale session has already alerted, so its run deadline does not fire. A supervised run's does, unless its machine
  // is silent.
  const quiet = facts.supervisor ? paused(facts) : facts.stale !== null;
  return typeof facts.runDeadline === "number" && !quiet ? onceHeard(facts.runDeadline, timing) : null;
}

/**
 * A reminder that fell due while the gateway was away waits for the courier, which may report that the question was
 * answered.
 */
function remindsAt({ shown, watched }: Facts, timing: Timing): Instant | null {
  if (!shown || shown.remindAt === null) return null;
  return watched ? onceHeard(shown.remindAt, timing) : shown.remindAt;
}

/** When time alone next changes the session, or Infinity. */
export function dueAt(facts: Facts, context: Timing): Instant {
  const moments = [
    ...facts.waits.map((wait) => waitExpiresAt(facts, wait, context)),
    runExpiresAt(facts, context),
    facts.wakeBy,
    stalesAt(facts, context),
    facts.shown?.held?.until,
    remindsAt(facts, context),
    // A session that has left the board is kept in memory for the end of a mute only if it has a question.
    facts.shown?.left && !allNews(facts).some(({ status }) => status === "needs_attention") ? null : facts.mutedUntil,
    leavesAt(facts, context.rules),
  ];
  return Math.min(...moments.map((moment) => moment ?? Number.POSITIVE_INFINITY));
}

/** Does all that has fallen due. Afterwards `dueAt` is in the future. */
export function passTime(step: Step): void {
  const { facts, context } = step;
  const due = (moment: Instant | null | undefined): boolean => moment != null && moment <= context.now;

  const overdue = facts.waits.filter((wait) => due(waitExpiresAt(facts, wait, context)));
  for (const wait of overdue.sort((a, b) => a.deadline - b.deadline)) {
    if (!isDeclaredWait(wait) && mayRunOn(step, wait.id)) letRunOn(step, wait.id);
    else expireWait(step, wait);
    // Each declared wait is an episode and an alert of its own.
    if (isDeclaredWait(wait)) settle(step);
  }
  if (due(runExpiresAt(facts, context))) expireRun(step);
  if (due(facts.wakeBy)) letResultStand(step);
  settle(step);
  if (due(stalesAt(facts, context))) {
    facts.stale = "silent";
    settle(step);
  }
  if (due(remindsAt(facts, context))) remind(step);
  if (due(leavesAt(facts, context.rules))) leave(step, "expired");
}
