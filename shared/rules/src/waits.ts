import { type Declaration, LIMITS, type Resolution, timeUntilDeadline, UserError } from "@agentbeacon/contract";
import { DEFAULT_NEXT, iso } from "./derive.ts";
import { isBackgroundWait, isBadNews, isDeclaredWait, type News, type OpenWait } from "./facts.ts";
import { createNews, type HandleState, type Step, sentences } from "./step.ts";

function recordWait(step: Step, wait: OpenWait, action: string, state: HandleState["state"]): void {
  const detail = state === "open" ? `Due ${iso(wait.deadline)}.${wait.next ? ` Next: ${wait.next}` : ""}` : null;
  step.history.push({ type: "wait", action, ref: wait.id, message: wait.about, detail, at: step.at });
  if (wait.handle) step.handles.push({ handle: wait.handle, id: wait.id, next: wait.next, state });
}

export function addWait(step: Step, wait: OpenWait): void {
  step.facts.waits.push(wait);
  recordWait(step, wait, "opened", "open");
}

export function closeWaits(
  step: Step,
  how: "completed" | "failed" | "ended" | "expired",
  matches: (wait: OpenWait) => boolean,
): OpenWait[] {
  const closed = step.facts.waits.filter(matches);
  step.facts.waits = step.facts.waits.filter((wait) => !closed.includes(wait));
  for (const wait of closed) recordWait(step, wait, how, how === "expired" ? how : "spent");
  return closed;
}

/** Opens the wait of a `waiting` report, or extends the one with its id. */
export function openWait(step: Step, { wait: request = {}, message }: Declaration, actor: string): void {
  const { facts, context } = step;
  const wallAt = context.wallNow - (context.now - step.at);
  const deadline =
    step.at + (request.deadline ? timeUntilDeadline(request.deadline, wallAt) : context.rules.defaultDeadline);

  const open = facts.waits.find((wait) => isDeclaredWait(wait) && wait.id === request.id);
  if (open) {
    open.deadline = deadline;
    open.next = request.next ?? open.next;
    open.onDeadline = request.onDeadline ?? open.onDeadline;
    open.about = message ?? null;
    recordWait(step, open, "extended", "open");
    step.wait = open;
    return;
  }
  if (facts.waits.filter(isDeclaredWait).length >= LIMITS.waitsPerSession) {
    throw new UserError(
      `wait: this session is at the limit of ${LIMITS.waitsPerSession} open waits. Resolve some first.`,
      "too_many_waits",
    );
  }
  step.wait = {
    id: request.id ?? `wait-${++facts.serial}`,
    handle: context.newId(),
    named: request.id !== undefined,
    actor,
    deadline,
    next: request.next ?? null,
    onDeadline: request.onDeadline ?? "needs_attention",
    about: message ?? null,
  };
  addWait(step, step.wait);
}

/** Half-done work is never called done: the session now needs the person, or has failed. */
export function expireWait(step: Step, wait: OpenWait): void {
  const { facts } = step;
  closeWaits(step, "expired", (open) => open === wait);
  const background = isBackgroundWait(wait);
  if (background) facts.expiredTasks = [...facts.expiredTasks, wait.id].slice(-LIMITS.waitsPerSession);
  else if (facts.declared?.status === "completed") facts.declared = null;

  const next = wait.next ?? DEFAULT_NEXT;
  const what = wait.named ? `The wait "${wait.id}"` : "The wait";
  const news = createNews(step, {
    status: wait.onDeadline,
    reason: "deadline",
    message: sentences(`${what} passed its deadline. Next: ${next}`, wait.about && `Waiting on: ${wait.about}`),
    inferred: background,
    next,
  });
  const { handle, id, named, deadline } = wait;
  if (handle === null) facts.notices.push({ ...news, from: "background", ref: id });
  else facts.notices.push({ ...news, from: "wait", ref: handle, at: deadline, expired: { id, named } });
}

/** Records the result of a wait that has expired, which spends its handle and takes back the news of its deadline. */
export function takeLateResult(step: Step, wait: Omit<HandleState, "state">, { outcome, message }: Resolution): void {
  const detail = `It ${outcome} after its deadline.`;
  step.handles.push({ ...wait, state: "spent" });
  step.history.push({ type: "wait", action: "late", ref: wait.id, message: message ?? null, detail });
  step.facts.notices = step.facts.notices.filter(({ ref }) => ref !== wait.handle);
}

const outranksGoodNews = (news: News | null): boolean => isBadNews(news) && news.reason !== "wait_resolved";

/** A result for a wait that is open, or has expired. */
export function resolveWait(
  step: Step,
  { handle, id, next, state }: HandleState,
  { outcome, message }: Resolution,
): void {
  const { facts } = step;
  const late = state === "expired";
  if (late) takeLateResult(step, { handle, id, next }, { outcome, message });
  closeWaits(step, outcome, (wait) => wait.handle === handle);
  const headline = `The wait "${id}" ${outcome}${late ? ", after its deadline" : ""}.`;

  if (outcome === "failed") {
    closeWaits(step, "ended", () => true);
    facts.wakeBy = null;
    facts.owedNext = null;
    const news = createNews(step, { status: "failed", reason: "wait_failed", message: sentences(headline, message) });
    facts.notices.push({ ...news, from: "wait", ref: handle, at: step.at });
    return;
  }

  const owed = next ?? facts.owedNext;
  const idle = facts.turn !== "busy";
  facts.owedNext = idle && facts.waits.some(isDeclaredWait) ? owed : null;
  // A completed wait sets no result while the agent works, other declared waits are open, or there is bad news it would
  // hide.
  if (!idle || facts.waits.some(isDeclaredWait) || [facts.declared, facts.result].some(outranksGoodNews)) return;
  if (facts.waits.length > 0 && !owed) return;
  const said = late ? sentences(headline, message) : (message ?? facts.declared?.message ?? headline);
  facts.result = null;
  facts.declared = owed
    ? createNews(step, {
        status: "needs_attention",
        reason: "wait_resolved",
        message: sentences(said, `Next: ${owed}`),
        next: owed,
      })
    : createNews(step, { status: "completed", message: said });
}
