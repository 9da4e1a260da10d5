import type { ObservationOf } from "@agentbeacon/contract";
import { readClosing } from "./closing/read-closing.ts";
import type { Facts, News, StandingNews } from "./facts.ts";
import { createNews, type NewsDraft, type Step } from "./step.ts";

/** A question mark in any script, before closing quotes, brackets, Markdown or an emoji. */
const ENDS_IN_QUESTION = String.raw`[?？؟\u037e][\s"'”’»)\]*_${"`"}\p{Extended_Pictographic}\p{Variation_Selector}]*$`;

/**
 * Whether a turn ended by asking for the person. The work machine judges the whole message, and sends `closing`. The
 * first release sends only the message, or with no text its last punctuation.
 */
export function endsInQuestion(
  { facts, context }: Step,
  { closing, message, ending }: ObservationOf<"turn_ended">,
): boolean {
  if (closing === "dialog") return true;
  if (!context.rules.questions) return false;
  if (closing === undefined && message === undefined) return new RegExp(ENDS_IN_QUESTION, "u").test(ending ?? "");
  const verdict = closing ?? readClosing(message ?? "").verdict;
  // In doubt, an unattended run needs the person: its success would be taken on trust.
  return verdict === "blocked" || (verdict === "unsure" && !facts.attended);
}

/** Whether the agent itself asks something, by a dialog, a closing message or a report. A deadline does not. */
export function isQuestion(news: News | null): news is News {
  return news?.status === "needs_attention" && [null, "question", "permission"].includes(news.reason);
}

export const isEarlierQuestion = (news: StandingNews): boolean => news.from === "earlier_turn" && isQuestion(news);

function setAside(facts: Facts, question: News): void {
  const others = facts.notices.filter((news) => !isEarlierQuestion(news));
  facts.notices = [...others, { ...question, from: "earlier_turn", ref: "" }];
}

/** The agent goes on without the person. The question that it ended its turn with stands until they answer. */
export function keepClosingQuestion({ facts }: Step): void {
  if (facts.turn === "over" && isQuestion(facts.result)) setAside(facts, facts.result);
}

/** The same for a question that it reported, once the turn in which it did so is over. */
export function keepReportedQuestion({ facts }: Step): void {
  if (facts.turn !== "over" || !facts.hooked || !isQuestion(facts.declared)) return;
  setAside(facts, facts.declared);
  facts.declared = null;
}

export function dropEarlierQuestion({ facts }: Step): void {
  facts.notices = facts.notices.filter((news) => !isEarlierQuestion(news));
}

/** News for a question. One that an automatic turn asks again, word for word, is the same one, and alerts no more. */
export function askAgain(step: Step, draft: NewsDraft): News {
  const earlier = step.facts.notices.find(
    (news) => isEarlierQuestion(news) && news.message === (draft.message ?? null),
  );
  if (!earlier) return createNews(step, draft);
  dropEarlierQuestion(step);
  const { from: _from, ref: _ref, ...question } = earlier;
  return question;
}
