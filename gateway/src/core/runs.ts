import { cutText, LIMITS, type ObservationOf, type Outcome, type Reason } from "@agentbeacon/contract";
import { type Facts, isBackgroundWait } from "./facts.ts";
import { MINUTE, newSignal, type Step, sentences } from "./step.ts";
import { concludeProcess } from "./turns.ts";
import { closeWaits } from "./waits.ts";

/** A supervisor that stops the work reports that itself. The gateway speaks only if that word fails to come. */
const STOP_GRACE = 2 * MINUTE;

export function startRun(
  step: Step,
  { task, deadlineMs, onDeadline, requireVerdict }: ObservationOf<"run_started">,
): void {
  const { facts } = step;
  facts.supervisor = { requireVerdict: requireVerdict ?? false, ownsTask: task !== undefined };
  facts.task = task ?? facts.task;
  facts.ended = false;
  facts.runDeadline =
    step.at + (deadlineMs ?? step.context.rules.runDeadline) + (onDeadline === "stop" ? STOP_GRACE : 0);
}

/** Every unattended run has a deadline, also one that nothing supervises. */
export function trackRunDeadline({ facts, at, context }: Step): void {
  if (facts.supervisor) return;
  const running = facts.hooked && !facts.attended && (facts.turn === "busy" || facts.waits.some(isBackgroundWait));
  facts.runDeadline = running ? (facts.runDeadline ?? at + context.rules.runDeadline) : null;
}

export function expireRun(step: Step): void {
  step.facts.runDeadline = "passed";
  const message = "The run passed its deadline, and has not finished. Check on it, or stop it.";
  step.facts.notices.push({
    ...newSignal(step, { status: "needs_attention", reason: "deadline", message }),
    from: "run",
    ref: "",
  });
}

interface Verdict {
  status: Outcome;
  reason?: Reason;
  message: string | null;
}

function judgeRun(facts: Facts, { exitCode, stopped, result: printed }: ObservationOf<"run_ended">): Verdict {
  const failed = (reason: Reason, message: string): Verdict => ({ status: "failed", reason, message });
  const said = printed?.message;
  const { result } = facts;
  if (stopped) return failed("deadline", "It was stopped at its deadline. Its work may be half done.");
  if (exitCode === undefined) return failed("no_verdict", "Its supervisor died. Its work may be half done.");
  const error = said ?? (result?.reason === "error" ? result.message : null);
  if (exitCode !== 0) return failed("error", sentences(`It exited with code ${exitCode}.`, error));
  if (printed?.outcome === "failed") return failed("error", error ?? "It ended with an error result.");

  // A printed result is a verdict, even if the hook for the turn's end was lost.
  if (result && result.status !== "completed" && !(printed && result.reason === "no_verdict")) {
    const message = sentences(result.message, said && !result.message?.includes(said) && said);
    return { status: result.status, reason: result.reason ?? undefined, message };
  }
  if (printed?.refused && !facts.declared) {
    return {
      status: "needs_attention",
      reason: "permission",
      message: sentences(`Nobody could grant: ${printed.refused}`, said),
    };
  }
  if (facts.supervisor?.requireVerdict && !facts.declared && facts.waits.length === 0) {
    return failed("no_verdict", sentences("It exited without declaring a result.", said));
  }
  const implied = result?.status === "completed" ? result.message : null;
  const declared = facts.declared?.message;
  return {
    status: "completed",
    message: sentences(declared !== said && declared, said ?? (declared ? null : implied)),
  };
}

export function endRun(step: Step, observation: ObservationOf<"run_ended">): void {
  const { facts } = step;
  if (facts.ended && !facts.supervisor) return;
  // Without hooks, `working` is only a progress report, and the exit says the rest.
  if (!facts.hooked) facts.turn = "over";
  concludeProcess(step);
  const verdict = judgeRun(facts, observation);
  facts.supervisor = null;
  facts.ended = true;
  facts.notices = facts.notices.filter(({ from }) => from !== "run" && verdict.status !== "failed");
  step.final = true;
  if (observation.stopped) closeWaits(step, "ended", () => true);
  else if (facts.declared && facts.declared.status !== "completed") return;

  const cost = observation.result?.cost && `Cost: ${observation.result.cost}`;
  const message = sentences(cutText(verdict.message ?? "", LIMITS.messageChars - (cost?.length ?? 0) - 1), cost);
  facts.declared = null;
  facts.result = newSignal(step, { ...verdict, message });
}
