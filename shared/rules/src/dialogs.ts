import type { ObservationOf } from "@agentbeacon/contract";
import { type Dialog, MAIN } from "./facts.ts";
import { dropEarlierQuestion } from "./questions.ts";
import { createNews, type Step, seePerson } from "./step.ts";

const UNSAID = { permission: "It asks for a permission.", question: "It has a question." } as const;

/**
 * A permission that is granted sooner than this may have been granted by a reviewer model. Counting that as a sign of
 * the person would keep results from the phone while nobody is at the desk.
 */
const REVIEWER_ANSWERS_WITHIN = 10_000;

const isAnsweredRemotely = (dialog: Dialog): boolean => dialog.answeredRemotely === true;

export function openDialog(
  step: Step,
  { reason, message = UNSAID[reason], call, echo, answerable, actor = MAIN }: ObservationOf<"blocked">,
): void {
  const { facts } = step;
  if (echo && facts.blocks.length > 0) return;
  const sameCall = (open: Dialog): boolean => open.actor === actor && open.call === (call ?? null);
  if (facts.blocks.some((open) => sameCall(open) && (call !== undefined || open.message === message))) return;

  const news = createNews(step, { status: "needs_attention", reason, message, inferred: true });
  facts.blocks = [
    ...facts.blocks.filter((open) => !sameCall(open)),
    { ...news, actor, call: call ?? null, answerable },
  ];
}

export function closeDialogs(step: Step, matches: (dialog: Dialog) => boolean): Dialog[] {
  const cleared = step.facts.blocks.filter(matches);
  step.facts.blocks = step.facts.blocks.filter((open) => !cleared.includes(open));
  return cleared;
}

/** An unattended agent is refused a permission and carries on. Noting it keeps the turn from showing as a success. */
export function noteRefusals({ facts }: Step, dialogs: Dialog[]): void {
  if (facts.attended) return;
  const refused = dialogs.find(({ reason }) => reason === "permission");
  if (refused && facts.refused === null) facts.deniedRemotely = refused.answeredRemotely;
  facts.refused ??= refused?.message ?? null;
}

/** The actor is past the dialog of one call, or with no call, past all of its dialogs. Nobody else's are touched. */
export function passDialogs(step: Step, actor: string, call: string | undefined): Dialog[] {
  const { facts } = step;
  const passed = closeDialogs(
    step,
    (open) => open.actor === actor && (!call || open.call === null || open.call === call),
  );
  if (passed.some(({ reason }) => reason === "question") && facts.attended) {
    if (!passed.some(isAnsweredRemotely)) seePerson(step);
    // An agent that declares its question and then asks it in a dialog has had its answer.
    if (actor === MAIN && facts.declared?.status === "needs_attention") facts.declared = null;
    if (actor === MAIN) dropEarlierQuestion(step);
  }
  return passed;
}

export function answerDialog(step: Step, { call, refused, actor = MAIN }: ObservationOf<"unblocked">): void {
  const { facts } = step;
  const passed = passDialogs(step, actor, call);
  if (passed.length === 0) return;
  const waited = step.at - (facts.shown?.since ?? step.at);
  const atTerminal = facts.attended && !passed.some(isAnsweredRemotely);
  if (atTerminal && (refused || waited > REVIEWER_ANSWERS_WITHIN)) seePerson(step);
  if (refused) noteRefusals(step, passed);
  // A denial from elsewhere lets the turn go on, and nobody at the terminal sees how it ends.
  if (actor === MAIN) facts.justDenied = refused === true && atTerminal;
}
