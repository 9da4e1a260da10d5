import { isOutcome } from "@agentbeacon/contract";
import { dropHeldAlert, planAlert, releaseHeldAlert } from "./alerts.ts";
import { type Derived, deriveStatus } from "./derive.ts";
import type { Facts, Shown } from "./facts.ts";
import { episodeOf, MINUTE, type Rules, type Step } from "./step.ts";

/** An open dialog stays on the board once acknowledged. Its courier stops watching it after this long. */
const LONGEST_DIALOG = 7 * 24 * 60 * MINUTE;

function beginsEpisode({ facts, heard, context }: Step, shown: Shown, derived: Derived, stale: boolean): boolean {
  if (shown.status !== derived.status || shown.stale !== stale) return true;
  if (shown.serial !== (derived.news?.serial ?? null)) return true;
  if (isOutcome(derived.status)) return false;
  if (shown.left || shown.givenUp) return heard && !facts.ended;
  return shown.message !== derived.message && context.rules.notify[derived.status];
}

function beginEpisode(step: Step, derived: Derived, stale: boolean): void {
  const before = step.facts.shown;
  dropHeldAlert(step, "It was over before it was due.");
  const onlyStaleness = before?.status === derived.status && before.stale !== stale;
  const shown: Shown = {
    episode: ++step.lastEpisode,
    serial: derived.news?.serial ?? null,
    status: derived.status,
    reason: derived.news?.reason ?? null,
    message: derived.message,
    stale,
    since: onlyStaleness ? before.since : Math.max(step.at, before?.since ?? 0),
    beganAt: Math.max(step.at, before?.updatedAt ?? 0),
    updatedAt: Math.max(step.at, before?.updatedAt ?? 0),
    // An interruption is the person's own doing, so they know.
    acknowledgedAt: derived.news?.acknowledged || derived.news?.reason === "interrupted" ? step.context.now : null,
    left: false,
    held: null,
    remindAt: null,
    givenUp: false,
  };
  step.facts.shown = shown;
  const action = stale ? "stale" : onlyStaleness ? "revived" : "changed";
  step.history.push({ ...episodeOf(shown), type: "status", action, at: shown.updatedAt });
  if ((stale || !onlyStaleness) && !step.facts.helper) planAlert(step, shown, derived.news);
}

/** Brings the shown episode in line with the facts. Every input ends here. */
export function settle(step: Step): void {
  const { facts } = step;
  const derived = deriveStatus(facts);
  if (!derived) {
    dropHeldAlert(step, "The person closed the session.");
    leave(step, "closed");
    return;
  }
  if (facts.helper) {
    // It gets one episode, so that history knows of it and its reports have a session to answer with.
    if (!facts.shown) beginEpisode(step, derived, false);
    dropHeldAlert(step, "It is a helper of another session.");
    leave(step, "closed");
    return;
  }
  if (isOutcome(derived.status)) facts.stale = null;
  const stale = facts.stale !== null;
  if (!facts.shown || beginsEpisode(step, facts.shown, derived, stale)) beginEpisode(step, derived, stale);
  else facts.shown.message = derived.message;
  releaseHeldAlert(step);
}

/** An acknowledgement that names another episode than the current one does nothing. */
export function acknowledge(step: Step, episode: number | undefined): void {
  const { shown } = step.facts;
  if (!shown || shown.acknowledgedAt !== null || (episode !== undefined && episode !== shown.episode)) return;
  shown.acknowledgedAt = step.context.now;
  shown.remindAt = null;
  const news = deriveStatus(step.facts)?.news;
  if (news) news.acknowledged = true;
  step.history.push({ type: "ack", action: "acknowledged" });
  dropHeldAlert(step, "The person acknowledged it first.");
}

export function leave(step: Step, why: "closed" | "expired" | "evicted"): void {
  const { shown } = step.facts;
  if (!shown || shown.left) return;
  shown.left = true;
  if (why === "closed") shown.remindAt = null;
  step.history.push({ type: "left", action: why, at: Math.max(step.at, shown.updatedAt) });
}

/** When the session leaves the board by time alone, if it ever does. */
export function leavesAt({ shown, waits, blocks, result }: Facts, rules: Rules): number | null {
  if (!shown || shown.left || shown.held) return null;
  if (shown.stale) {
    if (waits.some((wait) => wait.handle)) return null;
    return shown.acknowledgedAt === null
      ? shown.updatedAt + rules.keepStale
      : shown.acknowledgedAt + rules.keepAcknowledged;
  }
  if (!isOutcome(shown.status)) return null;
  const atDialog = blocks.length > 0 || result?.atDialog === true;
  if (shown.acknowledgedAt !== null) return shown.acknowledgedAt + (atDialog ? LONGEST_DIALOG : rules.keepAcknowledged);
  return shown.status === "completed" ? shown.since + rules.keepCompleted : null;
}
