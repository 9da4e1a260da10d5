import { allNews, copyFacts, type Facts, type Instant } from "./facts.ts";

/** A change of the gateway's clock from one time to another. Stored times are shifted to match. */
export interface ClockMove {
  from: Instant;
  to: Instant;
  /**
   * How far stored times shift. In a move forwards this is less than `to - from` if some of that time really passed.
   */
  by: number;
  /** Times up to this one were recorded while the clock was right, and are not shifted. */
  keepThrough: Instant;
}

/** A move backwards. Only times after `to` shift: they would lie in the future, so the wrong clock recorded them. */
export const moveBack = (from: Instant, to: Instant): ClockMove => ({ from, to, by: to - from, keepThrough: to });

/** Shifts the time of something that has already happened, never past the new present. */
export function movePast(instant: Instant, { to, by, keepThrough }: ClockMove): Instant {
  return instant <= keepThrough ? instant : Math.min(instant + by, to);
}

/**
 * Shifts a deadline so that it keeps the time it has left. After a move backwards, a deadline nearer to the new time
 * than to the old was set before the clock went wrong, and stays.
 */
export function moveDeadline(deadline: Instant, { from, to, by }: ClockMove): Instant {
  return by < 0 && deadline < (from + to) / 2 ? deadline : deadline + by;
}

/** The same session, with its times on the clock as it is after the move. */
export function moveFacts(before: Facts, move: ClockMove): Facts {
  const facts = copyFacts(before);
  const past = (instant: Instant): Instant => movePast(instant, move);
  const due = (deadline: Instant): Instant => moveDeadline(deadline, move);

  facts.heardAt = past(facts.heardAt);
  // Forget `directAt` rather than shift it. The shifted time is a guess, and a wrong one would drop a spooled dialog as
  // late.
  if (facts.directAt !== null && facts.directAt > move.keepThrough) facts.directAt = null;
  facts.wakeBy &&= due(facts.wakeBy);
  facts.mutedUntil &&= due(facts.mutedUntil);
  if (typeof facts.runDeadline === "number") facts.runDeadline = due(facts.runDeadline);
  for (const wait of facts.waits) wait.deadline = due(wait.deadline);
  for (const standing of facts.notices) standing.at &&= past(standing.at);
  for (const news of allNews(facts)) {
    if (news.heldSince) news.heldSince = past(news.heldSince);
  }

  const { shown } = facts;
  if (!shown) return facts;
  shown.since = past(shown.since);
  shown.beganAt = Math.max(past(shown.beganAt), shown.since);
  shown.updatedAt = Math.max(past(shown.updatedAt), shown.beganAt);
  shown.acknowledgedAt &&= past(shown.acknowledgedAt);
  shown.remindAt &&= due(shown.remindAt);
  shown.held &&= { ...shown.held, since: past(shown.held.since), until: due(shown.held.until) };
  return facts;
}
