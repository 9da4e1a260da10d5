import { type Alert, type AlertType, formatDuration, TIMING, withoutWhereabouts } from "@agentbeacon/contract";
import { alertText, alertTitle } from "./alert-wording.ts";
import { deriveStatus, iso, sessionOf } from "./derive.ts";
import { allNews, isBadNews, type News, type Shown } from "./facts.ts";
import { mutedUntil } from "./mutes.ts";
import { episodeOf, MINUTE, type Step } from "./step.ts";

/** The longest that being at the desk keeps an alert from the phone. */
const DESK_HOLD_MOST = 3 * MINUTE;

/**
 * Even with `HOLD` at 0, a question that a courier resends is held this long, because its answer may be resent next.
 */
const RESENT_HOLD_LEAST = 2000;

/** Even with `HOLD` at 0, a dialog is held up to this long for its ask, so that its alert can carry the buttons. */
const ASK_COMES_WITHIN = 5000;

const typeOf = (shown: Shown): AlertType => (shown.stale ? "stale" : shown.status);

/** Returns false if the session is muted. */
function queueAlert(step: Step, shown: Shown, overrides: Partial<Alert>, detail: string | null = null): boolean {
  const { facts, context } = step;
  facts.mutedUntil = mutedUntil(context.mutes ?? [], facts, context.now);
  if (facts.mutedUntil) {
    const why = `It is muted until ${iso(facts.mutedUntil)}.`;
    step.history.push({ ...episodeOf(shown), type: "alert", action: "dropped", detail: why });
    return false;
  }
  const next = deriveStatus(facts)?.news?.next;
  const alert: Alert = {
    v: 1,
    id: context.newId(),
    type: typeOf(shown),
    at: iso(context.now),
    silent: context.quiet,
    title: alertTitle(facts, overrides.reminder ? "reminder" : typeOf(shown)),
    text: alertText(step, shown),
    ...(next && { next }),
    ...overrides,
    session: withoutWhereabouts(sessionOf(facts, shown)),
  };
  step.alerts.push({ alert, serial: shown.serial });
  step.history.push({ ...episodeOf(shown), type: "alert", action: "queued", ref: alert.id, detail });
  return true;
}

function sendAlert(step: Step, shown: Shown, detail: string | null = null): void {
  // This alert brings the person over. Restart the hold of the other open dialogs, so they have time to answer those
  // too.
  for (const open of step.facts.blocks) open.heldSince = undefined;
  shown.held = null;
  const news = deriveStatus(step.facts)?.news;
  const queued = queueAlert(step, shown, news?.told ? { reminder: true } : {}, detail);
  // A muted question is still owed its alert. A muted result is not.
  if (news && (queued || news.status !== "needs_attention")) news.told = true;
  if (queued) planReminder(step, shown);
}

function planReminder({ context: { now, rules } }: Step, shown: Shown): void {
  if (shown.status === "needs_attention" && rules.remindAfter > 0) shown.remindAt = now + rules.remindAfter;
}

/** Whether an attended session's input arrived late, as after an outage. The person may have dealt with it long ago. */
const isOldNews = ({ facts, context, at }: Step): boolean => facts.attended && context.now - at > TIMING.silenceMs;

/** Decides, for an episode that has just begun, whether it alerts now, later or never. */
export function planAlert(step: Step, shown: Shown, news: News | null): void {
  const { facts, context } = step;
  if (shown.acknowledgedAt !== null || facts.stale === "machine" || !context.rules.notify[typeOf(shown)]) return;
  // A resent observation already alerted before the gateway lost it. Only an open question is worth alerting twice.
  if (step.resent && shown.status !== "needs_attention") {
    if (news) news.told = true;
    step.history.push({ type: "alert", action: "dropped", detail: "It was sent again, after the gateway lost it." });
  } else if (news?.told) {
    step.history.push({ type: "alert", action: "dropped", detail: "The person has already been told of this." });
    planReminder(step, shown);
  } else if (news ? news.inferred || step.resent || isOldNews(step) : facts.hooked) {
    // Hold from now, not from when it happened: the rest of a backlog may show that it is long over. News that was
    // hidden and shows again keeps its first hold time, or other actors' brief dialogs could put its alert off for
    // ever.
    const since = news?.heldSince ?? context.now;
    if (news) news.heldSince = since;
    const least = Math.max(step.resent ? RESENT_HOLD_LEAST : 0, news?.answerable ? ASK_COMES_WITHIN : 0);
    const hold = step.final || shown.stale ? 0 : Math.max(context.rules.hold, least);
    shown.held = { since, until: since + hold, atDesk: false };
    const why = isOldNews(step) ? "It arrived late" : "Inferred from hooks";
    const detail = `${why}, so it waits ${formatDuration(hold)} in case it passes.`;
    if (hold > 0) step.history.push({ type: "alert", action: "held", detail });
  } else {
    sendAlert(step, shown);
  }
}

/** Sends, drops or holds on to a held alert whose time has come. */
export function releaseHeldAlert(step: Step): void {
  const { facts, context } = step;
  const { shown } = facts;
  if (!shown?.held || (!step.final && context.now < shown.held.until)) return;

  const { deskWindow } = context.rules;
  const leavesDeskAt = step.presentAt === null || deskWindow === 0 ? 0 : step.presentAt + deskWindow;
  const latest = shown.held.since + DESK_HOLD_MOST;
  const atDesk = facts.attended && !step.final && context.now < leavesDeskAt;
  if (atDesk && context.now < latest) {
    if (!shown.held.atDesk) step.history.push({ type: "alert", action: "held", detail: "The person is at the desk." });
    shown.held = { since: shown.held.since, until: Math.min(leavesDeskAt, latest), atDesk };
    const news = deriveStatus(facts)?.news;
    if (news) news.waitedAtDesk = true;
  } else if (atDesk && typeOf(shown) === "completed") {
    dropHeldAlert(step, "The person was still at the desk.");
  } else {
    sendAlert(step, shown);
  }
}

export function dropHeldAlert(step: Step, why: string): void {
  const { shown } = step.facts;
  if (!shown?.held) return;
  shown.held = null;
  step.history.push({ ...episodeOf(shown), type: "alert", action: "dropped", detail: why });
}

export function remind(step: Step): void {
  const { shown } = step.facts;
  if (!shown) return;
  shown.remindAt = null;
  queueAlert(step, shown, { reminder: true }, "A reminder.");
}

/** The session's mute has just ended. A question that is still open alerts now, as a reminder if it has before. */
export function endMute(step: Step): void {
  const { facts, context, alerts } = step;
  const { shown } = facts;
  if (!shown || facts.helper || !context.rules.notify.needs_attention) return;
  const detail = "The mute has ended.";
  if (shown.acknowledgedAt === null && deriveStatus(facts)?.status === "needs_attention") {
    // Any question that this one hides alerts when it shows again.
    if (!shown.held && alerts.length === 0) sendAlert(step, shown, detail);
    return;
  }
  // A failure, or something that the person has seen, may hide a question for good. A run's closing words alert only
  // when it ends.
  const runs = facts.supervisor !== null && !facts.attended;
  const isOwed = (news: News): boolean =>
    isBadNews(news) &&
    news.status === "needs_attention" &&
    !news.told &&
    !news.acknowledged &&
    news.serial !== shown.serial;
  const hidden = allNews(facts).findLast((news) => isOwed(news) && !(runs && news.inferred));
  if (!hidden) return;
  const { serial, status, reason, message } = hidden;
  hidden.told = queueAlert(step, { ...shown, serial, status, reason, message, acknowledgedAt: null }, {}, detail);
}

/** A mute has stopped a question's alert on its way, so the person has not been told after all. */
export function takeBackAlert(step: Step, serial: number | null): void {
  for (const news of allNews(step.facts)) {
    if (serial === null ? news.status === "needs_attention" : news.serial === serial) news.told = false;
  }
}

/** The one alert for a machine that stopped sending its heartbeat. It is attached to one of the machine's sessions. */
export function announceSilentMachine(step: Step, unattended: number): void {
  const { facts, context } = step;
  if (!facts.shown || !context.rules.notify.stale) return;
  const work = unattended === 1 ? "1 unattended session was" : `${unattended} unattended sessions were`;
  const text = `It may be asleep or offline. ${work} under way.`;
  queueAlert(
    step,
    facts.shown,
    { type: "stale", title: `${facts.machine} went silent`, text },
    "For the whole machine.",
  );
}
