// An ask is the offer to answer one dialog, or to reply to one turn, from elsewhere. Its text is never among the facts.
import { type Answer, type AnswerForm, type AskKind, formOf, type Session } from "@agentbeacon/contract";
import type { Facts, HeldAsk, Shown } from "./facts.ts";
import type { Step } from "./step.ts";

/** Of the answers whose dialog has closed, this many still wait for their work machine to say what became of them. */
const MOST_UNCONFIRMED = 5;

const CLOSED_KEPT = 5;

export type AskChange =
  | { change: "offered"; id: string; askKind: AskKind; hash: string; actor: string; call: string | null }
  | { change: "answered"; id: string; answer: Answer; by: string }
  | { change: "closed"; id: string; applied: boolean };

const WORDS: Readonly<Record<AnswerForm, { sent: string; applied: string }>> = {
  allow: { sent: "Allow", applied: "Allowed" },
  deny: { sent: "Deny", applied: "Denied" },
  answers: { sent: "A choice", applied: "Answered" },
  text: { sent: "A reply", applied: "Replied to" },
};

const takesReply = ({ turn, ended, blocks, result }: Facts): boolean =>
  turn === "over" && !ended && blocks.length === 0 && !result?.atDialog;

function holdAsk(
  { facts, context }: Step,
  { id, askKind: kind, hash, actor, call }: AskChange & { change: "offered" },
): void {
  const dialog = facts.blocks.find((open) => open.actor === actor && open.call === call);
  if (facts.asks?.some((ask) => ask.id === id) || !(kind === "reply" ? takesReply(facts) : dialog)) return;
  facts.asks = [...(facts.asks ?? []), { id, kind, hash, serial: kind === "reply" ? null : (dialog?.serial ?? null) }];
  if (!dialog?.answerable) return;
  // Its alert has been waiting for this.
  dialog.answerable = undefined;
  const { shown } = facts;
  if (shown?.serial === dialog.serial && shown.held && !shown.held.atDesk)
    shown.held = { ...shown.held, until: shown.held.since + context.rules.hold };
}

function sendAnswer({ facts, history }: Step, ask: HeldAsk, answer: Answer, by: string): void {
  facts.asks = facts.asks?.map((each) => (each === ask ? { ...ask, sent: { answer, by } } : each));
  const dialog = facts.blocks.find(({ serial }) => serial === ask.serial);
  if (dialog) dialog.answeredRemotely = true;
  else facts.repliedRemotely = true;
  history.push({ type: "answer", action: "sent", detail: `${WORDS[formOf(answer)].sent} from ${by}.` });
}

function keepOnly(facts: Facts, kept: HeldAsk[]): void {
  const closed = facts.asks?.flatMap(({ id }) => (kept.some((ask) => ask.id === id) ? [] : id)) ?? [];
  if (closed.length > 0) facts.closedAsks = [...(facts.closedAsks ?? []), ...closed].slice(-CLOSED_KEPT);
  facts.asks = kept.length > 0 ? kept : undefined;
}

function closeAsk({ facts, history }: Step, ask: HeldAsk, applied: boolean): void {
  keepOnly(facts, facts.asks?.filter((each) => each !== ask) ?? []);
  if (!ask.sent) return;
  if (ask.kind === "reply" && !applied) facts.repliedRemotely = undefined;
  const [words, { by }] = [WORDS[formOf(ask.sent.answer)], ask.sent];
  const detail = applied ? `${words.applied} by ${by}.` : `${words.sent} from ${by} did not reach the dialog in time.`;
  history.push({ type: "answer", action: applied ? "applied" : "gone", detail });
}

export function changeAsk(step: Step, input: AskChange): void {
  const ask = step.facts.asks?.find(({ id }) => id === input.id);
  if (input.change === "offered") holdAsk(step, input);
  else if (ask && input.change === "answered") sendAnswer(step, ask, input.answer, input.by);
  else if (ask && input.change === "closed") closeAsk(step, ask, input.applied);
}

/** Drops the asks whose dialog has closed. One that was answered stays, `over`, until its work machine has spoken. */
export function settleAsks({ facts }: Step): void {
  if (!facts.asks) return;
  const waits = ({ serial }: HeldAsk): boolean =>
    serial === null ? takesReply(facts) : facts.blocks.some((open) => open.serial === serial);
  const marked = facts.asks.flatMap((ask) => (waits(ask) ? ask : ask.sent ? { ...ask, over: true } : []));
  const forgotten = marked.filter(({ over }) => over).slice(0, -MOST_UNCONFIRMED);
  keepOnly(facts, facts.shown?.left ? [] : marked.filter((ask) => !forgotten.includes(ask)));
}

/** What can be answered of the news that the session shows. */
export function askOf({ asks }: Facts, { serial }: Shown): Session["ask"] {
  const ask = asks?.findLast((each) => !each.sent && (each.serial === null || each.serial === serial));
  return ask ? { id: ask.id, kind: ask.kind } : null;
}
