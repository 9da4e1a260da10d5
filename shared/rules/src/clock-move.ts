import { copyFacts, type Facts, type Instant } from "./facts.ts";

/** The gateway's clock is put from one time to another, and the times that it has noted go with it. */
export interface ClockMove {
  from: Instant;
  to: Instant;
  /** How far noted times move. Forwards that is less than the whole way, if time really passed as well. */
  by: number;
  /** What happened up to here was noted by a clock that was right, and keeps its time. */
  keepThrough: Instant;
}

/** What would be in the future after a step back was noted by the wrong clock. */
export const moveBack = (from: Instant, to: Instant): ClockMove => ({ from, to, by: to - from, keepThrough: to });

/** For something that has happened. */
export function movePast(instant: Instant, { to, by, keepThrough }: ClockMove): Instant {
  return instant <= keepThrough ? instant : Math.min(instant + by, to);
}

/** A deadline keeps the time that it has left. One that is nearer to the new time was set before the clock went wrong. */
export function moveDeadline(deadline: Instant, { from, to, by }: ClockMove): Instant {
  return by < 0 && deadline < (from + to) / 2 ? deadline : deadline + by;
}

/** The same session, with its times on the clock as it is after the move. */
export function moveFacts(before: Facts, move: ClockMove): Facts {
  const facts = copyFacts(before);
  const past = (instant: Instant): Instant => movePast(instant, move);
  const due = (deadline: Instant): Instant => moveDeadline(deadline, move);

  facts.heardAt = past(facts.heardAt);
  // How long ago a moved report came is a guess, and a wrong one would drop a spooled dialog as older than it.
  if (facts.directAt !== null && facts.directAt > move.keepThrough) facts.directAt = null;
  facts.wakeBy &&= due(facts.wakeBy);
  if (typeof facts.runDeadline === "number") facts.runDeadline = due(facts.runDeadline);
  for (const wait of facts.waits) wait.deadline = due(wait.deadline);
  for (const standing of facts.notices) standing.at &&= past(standing.at);
  for (const news of [...facts.blocks, ...facts.notices, facts.declared, facts.result]) {
    if (news?.heldSince) news.heldSince = past(news.heldSince);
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
