import { cutText, LIMITS, type ObservationOf, type Outcome, type Reason, TIMING } from "@agentbeacon/contract";
import { type Facts, type Instant, isBackgroundWait } from "./facts.ts";
import { dropEarlierQuestion, isEarlierQuestion } from "./questions.ts";
import { createNews, MINUTE, type Step, sentences } from "./step.ts";
import { offerTitle } from "./titles.ts";
import { concludeProcess, endSession, endTurn, refusal } from "./turns.ts";
import { closeWaits } from "./waits.ts";

type Ending = ObservationOf<"run_ended">;

/**
 * A supervisor that stops the work at its deadline reports that itself. The gateway waits this much longer before it
 * alerts.
 */
const STOP_GRACE = 2 * MINUTE;

export function startRun(
  step: Step,
  { task, deadlineMs, onDeadline, requireVerdict }: ObservationOf<"run_started">,
): void {
  const { facts } = step;
  facts.supervisor = { requireVerdict: requireVerdict ?? false, ownsTask: task !== undefined };
  facts.task = task ?? facts.task;
  facts.title = undefined;
  facts.deniedRemotely = undefined;
  facts.resume = undefined;
  offerTitle(facts, "run", task);
  // A second run under the same session id starts afresh. Only the first run's declared waits stay.
  concludeProcess(step);
  const afresh: Partial<Facts> = { turn: "none", hooked: false, attended: false, everInterrupted: false, ended: false };
  const unsaid: Partial<Facts> = { declared: null, result: null, refused: null, progress: null, notices: [] };
  Object.assign(facts, afresh, unsaid);
  facts.runDeadline =
    step.at + (deadlineMs ?? step.context.rules.runDeadline) + (onDeadline === "stop" ? STOP_GRACE : 0);
}

/** Every unattended run has a deadline, also one that nothing supervises. */
export function trackRunDeadline({ facts, at, context }: Step): void {
  if (facts.supervisor) return;
  const running = facts.hooked && !facts.attended && (facts.turn === "busy" || facts.waits.some(isBackgroundWait));
  facts.runDeadline = running ? (facts.runDeadline ?? at + context.rules.runDeadline) : null;
}

const isPast = (deadline: Facts["runDeadline"], at: Instant): boolean =>
  deadline === "passed" || (deadline !== null && deadline < at);

export function expireRun(step: Step): void {
  // A deadline that is long past may come from a backlog whose next batch ends the run, so hold the alert.
  const inferred = isPast(step.facts.runDeadline, step.context.now - TIMING.silenceMs);
  step.facts.runDeadline = "passed";
  const message = "The run passed its deadline, and has not finished. Check on it, or stop it.";
  step.facts.notices.push({
    ...createNews(step, { status: "needs_attention", reason: "deadline", message, inferred }),
    from: "run",
    ref: "",
  });
}

interface Verdict {
  status: Outcome;
  reason?: Reason;
  message: string | null;
}

const failed = (reason: Reason, message: string): Verdict => ({ status: "failed", reason, message });

/** The signals whose numbers are the same on every system, by the exit code that a shell gives for them. */
const SIGNAL_EXITS: Readonly<Record<number, string>> = {
  129: " (SIGHUP)",
  130: " (SIGINT)",
  137: " (SIGKILL)",
  141: " (SIGPIPE)",
  143: " (SIGTERM)",
};

/** How the process ended, if that alone is a failure. */
function judgeExit({ result }: Facts, { exitCode, stopped, caveat, result: printed }: Ending): Verdict | null {
  if (stopped) return failed("deadline", "It was stopped at its deadline. Its work may be half done.");
  if (exitCode === undefined)
    return failed("no_verdict", `${caveat ? "" : "Its supervisor died. "}Its work may be half done.`);
  const error = printed?.message ?? (result?.reason === "error" ? result.message : null);
  if (exitCode !== 0)
    return failed("error", sentences(`It exited with code ${exitCode}${SIGNAL_EXITS[exitCode] ?? ""}.`, error));
  return printed?.outcome === "failed" ? failed("error", error ?? "It ended with an error result.") : null;
}

/** The verdict on a run whose exit was not itself a failure. */
function judgeWork(facts: Facts, { result: printed }: Ending): Verdict {
  const { result, declared, waits, supervisor, notices } = facts;
  const said = printed?.message;
  const withSaid = (message: string | null): string => sentences(message, said && !message?.includes(said) && said);
  // A printed result is a verdict, even if the hook for the turn's end was lost.
  if (result && result.status !== "completed" && !(printed && result.reason === "no_verdict")) {
    return { status: result.status, reason: result.reason ?? undefined, message: withSaid(result.message) };
  }
  const unanswered = notices.find((news) => isEarlierQuestion(news) && news.inferred);
  if (unanswered)
    return { status: "needs_attention", reason: unanswered.reason ?? undefined, message: withSaid(unanswered.message) };
  if (declared) return { status: "completed", message: withSaid(declared.message) };
  if (printed?.abandoned) return failed("abandoned_wait", withSaid("It ended while background work was open."));
  if (printed?.refused) {
    const refused = refusal(facts, printed.refused);
    return { ...refused, message: withSaid(refused.message) };
  }
  const last = said ?? (result?.status === "completed" ? result.message : null);
  if (supervisor?.requireVerdict && waits.length === 0) {
    return failed("no_verdict", sentences("It exited without declaring a result.", last));
  }
  return { status: "completed", message: last };
}

/** Whether a person ran an agent under the supervisor, and has closed it. */
function isClosedByPerson(facts: Facts, { exitCode, stopped, result: printed }: Ending): boolean {
  return facts.attended && exitCode === 0 && !stopped && !printed && !facts.supervisor?.requireVerdict;
}

export function endRun(step: Step, ending: Ending): void {
  const { facts } = step;
  const { result: printed } = ending;
  if (facts.ended && !facts.supervisor) return;
  if (!facts.hooked) {
    // Without hooks, `working` is only a progress report, and a printed result is the turn's end.
    const endsTurn = printed?.outcome === "completed" && !printed.abandoned && !printed.refused;
    if (endsTurn) endTurn(step, { ...ending, kind: "turn_ended", message: printed.message, closing: printed.closing });
    facts.turn = "over";
  }
  concludeProcess(step);
  const verdict = judgeExit(facts, ending) ?? judgeWork(facts, ending);
  const closed = isClosedByPerson(facts, ending);
  const late = isPast(facts.runDeadline, step.at) && verdict.status === "completed";
  facts.supervisor = null;
  if (closed && verdict.status === "completed") {
    endSession(step, { ...ending, kind: "ended" });
    return;
  }
  facts.ended = true;
  facts.notices = facts.notices.filter(({ from }) => from !== "run" && verdict.status !== "failed");
  step.final = true;
  if (ending.stopped) closeWaits(step, "ended", () => true);
  else if (facts.declared && facts.declared.status !== "completed") return;
  // An attended session's result has been on the board since its turn ended.
  if (facts.attended && facts.result?.status === verdict.status && facts.result.reason === verdict.reason) return;

  const cost = printed?.cost && `Cost: ${printed.cost}`;
  const account = sentences(ending.caveat, late && "It finished after its deadline.", verdict.message);
  const message = sentences(cutText(account, LIMITS.messageChars - (cost ? cost.length + 1 : 0)), cost);
  facts.declared = null;
  const hit = verdict.status === "failed" ? (facts.result?.limit ?? printed?.limit) : undefined;
  // The run's own result takes the place of a question that an earlier turn left open.
  if (verdict.status === "needs_attention") dropEarlierQuestion(step);
  facts.result = createNews(step, { ...verdict, message, limit: hit && { resetsAt: hit.resetsAt } });
}
