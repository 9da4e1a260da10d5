import { rankOf, type Session, type Status, type Wait } from "@agentbeacon/contract";
import { askOf } from "./asks.ts";
import { type Facts, type Instant, isBadNews, isDeclaredWait, type News, type OpenWait, type Shown } from "./facts.ts";
import { isQuestion } from "./questions.ts";
import { titleOf } from "./titles.ts";

export interface Derived {
  status: Status;
  message: string | null;
  news: News | null;
}

const showing = (news: News): Derived => ({ status: news.status, message: news.message, news });

/**
 * The newest bad news, so that news the person has seen never hides news they have not. While a dialog is open, only
 * other `needs_attention` news can replace it, and not an overdue run or task, which the dialog may have caused.
 * Overdue background work replaces no question of any kind.
 */
function newestBadNews({ blocks, notices, declared }: Facts, result: News | null, pending: boolean): News | undefined {
  const atDialog = blocks.length > 0;
  const asks = [...blocks, ...notices, declared, result].some(isQuestion);
  const standing = notices.filter(({ from, inferred }) => {
    if (from === "earlier_turn") return !(pending && inferred);
    return from === "background" ? !asks : from !== "run" || !atDialog;
  });
  return [...blocks, ...standing, declared, result]
    .filter(isBadNews)
    .filter(({ status }) => !atDialog || status === "needs_attention")
    .sort((a, b) => b.serial - a.serial)[0];
}

/** The status that the facts add up to, or null for nothing to show. The order of the lines is the precedence. */
export function deriveStatus(facts: Facts): Derived | null {
  const working: Derived = { status: "working", message: facts.progress, news: null };
  // In an unattended, supervised run, show no result until the process exits, so that the run alerts only once.
  // An agent that sleeps on a usage limit would not exit for hours.
  const pending = facts.supervisor !== null && !facts.attended;
  const result = pending && !facts.result?.limit?.sleeps ? null : facts.result;
  const urgent = newestBadNews(facts, result, pending);
  if (urgent) return showing(urgent);
  if (result?.reason === "interrupted") return showing(result);
  if (facts.turn === "busy") return working;
  if (facts.waits.length > 0 || facts.wakeBy !== null) {
    const message = facts.waits.findLast(isDeclaredWait)?.about ?? facts.progress ?? firstDue(facts.waits)?.about;
    return { status: "waiting", message: message ?? null, news: null };
  }
  const completed = pending ? null : (facts.declared ?? facts.result);
  if (completed) return showing(completed);
  return facts.supervisor || facts.turn === "resting" ? working : null;
}

function firstDue(waits: OpenWait[]): OpenWait | undefined {
  return waits.reduce<OpenWait | undefined>(
    (first, wait) => (first && first.deadline <= wait.deadline ? first : wait),
    undefined,
  );
}

export const iso = (instant: Instant): string => new Date(instant).toISOString();

export const DEFAULT_NEXT = "Check on it, then continue the session.";

export function publicWait(wait: OpenWait): Wait {
  return { id: wait.id, deadline: iso(wait.deadline), next: wait.next ?? DEFAULT_NEXT };
}

export function sessionOf(facts: Facts, shown: Shown): Session {
  const flags = { acknowledged: shown.acknowledgedAt !== null, stale: shown.stale };
  const wait = firstDue(facts.waits);
  const limit = facts.result?.serial === shown.serial ? facts.result.limit : undefined;
  return {
    v: 1,
    key: facts.key,
    machine: facts.machine,
    agent: facts.agent,
    sessionId: facts.sessionId,
    status: shown.status,
    reason: shown.reason,
    rank: rankOf(shown.status, flags),
    episode: shown.episode,
    project: facts.project,
    branch: facts.branch,
    task: facts.task,
    title: titleOf(facts),
    ...(facts.folder && { folder: facts.folder }),
    ...(facts.resume && { resume: facts.resume }),
    message: shown.message,
    since: iso(shown.since),
    updatedAt: iso(shown.updatedAt),
    ...flags,
    ended: facts.ended,
    wait: wait ? publicWait(wait) : null,
    ask: askOf(facts, shown),
    ...(limit && { limit: limit.resetsAt === undefined ? {} : { resetsAt: iso(limit.resetsAt) } }),
    ...(facts.mutedUntil && { mutedUntil: iso(facts.mutedUntil) }),
  };
}
