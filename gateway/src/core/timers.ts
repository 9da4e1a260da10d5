import { remind } from "./alerts.ts";
import { firstDue } from "./derive.ts";
import { leave, leavesAt, settle } from "./episodes.ts";
import { type Facts, type Instant, isDeclaredWait, type OpenWait } from "./facts.ts";
import { expireRun } from "./runs.ts";
import { stalesAt } from "./silence.ts";
import type { Context, Step } from "./step.ts";
import { expireWait } from "./waits.ts";

/** While a machine sleeps, the deadlines of what runs on it stand still. */
const paused = (facts: Facts): boolean => facts.stale === "machine";
const nextWait = (facts: Facts): OpenWait | undefined =>
  firstDue(paused(facts) ? facts.waits.filter(isDeclaredWait) : facts.waits);

function runExpiresAt(facts: Facts): Instant | null {
  // A session that went stale has had its one alert, unless a supervisor promised one for the deadline.
  const quiet = facts.supervisor ? paused(facts) : facts.stale !== null;
  return typeof facts.runDeadline === "number" && !quiet ? facts.runDeadline : null;
}

/** When time alone next changes the session, or Infinity. */
export function dueAt(facts: Facts, context: Pick<Context, "rules" | "listeningFrom">): Instant {
  const moments = [
    nextWait(facts)?.deadline,
    runExpiresAt(facts),
    facts.wakeBy,
    stalesAt(facts, context),
    facts.shown?.held?.until,
    facts.shown?.remindAt,
    leavesAt(facts, context.rules),
  ];
  return Math.min(...moments.map((moment) => moment ?? Number.POSITIVE_INFINITY));
}

/** Does all that has fallen due. Afterwards `dueAt` is in the future. */
export function passTime(step: Step): void {
  const { facts, context } = step;
  const due = (moment: Instant | null | undefined): boolean => moment != null && moment <= context.now;

  for (let wait = nextWait(facts); wait && due(wait.deadline); wait = nextWait(facts)) {
    expireWait(step, wait);
    // Each declared wait is an episode and an alert of its own.
    if (isDeclaredWait(wait)) settle(step);
  }
  if (due(runExpiresAt(facts))) expireRun(step);
  if (due(facts.wakeBy)) facts.wakeBy = null;
  settle(step);
  if (due(stalesAt(facts, context))) {
    facts.stale = "silent";
    settle(step);
  }
  remind(step);
  if (due(leavesAt(facts, context.rules))) leave(step, "expired");
}
