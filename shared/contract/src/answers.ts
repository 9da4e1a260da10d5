// What may be said to an ask. The gateway and the work machine each check an answer by this.
import { UserError } from "./errors.ts";
import type { Answer, AskContent } from "./schemas/ask.ts";

export const ASK_KINDS = ["permission", "question", "plan", "reply"] as const;
export type AskKind = (typeof ASK_KINDS)[number];

/** The forms of an answer: a decision, a choice of options, or a typed text. */
export type AnswerForm = "allow" | "deny" | "answers" | "text";

/** Controls but for the line break and the tab, direction marks, and whatever else is drawn as nothing. */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** The text with an escape, such as `\u{202e}`, for each character that could hide or reorder a part of it. */
export function withEscapes(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** All of an ask that the person is shown, as the text whose hash goes with an answer. */
export function shownOf({ id, kind, text, whole, explanation, questions, deniable }: AskContent): string {
  const choices = questions.map((question) => [question.text, question.multiple, question.options]);
  return JSON.stringify([id, kind, text, whole, explanation ?? null, choices, deniable]);
}

export function formsTakenBy({ kind, whole, deniable }: AskContent): AnswerForm[] {
  if (kind === "reply") return ["text"];
  const yes: AnswerForm[] = whole ? [kind === "question" ? "answers" : "allow"] : [];
  return deniable ? [...yes, "deny"] : yes;
}

export function formOf(answer: Answer): AnswerForm {
  return "decision" in answer ? answer.decision : "answers" in answer ? "answers" : "text";
}

const EXAMPLES: Readonly<Record<AnswerForm, string>> = {
  allow: '{"decision":"allow"}',
  deny: '{"decision":"deny"}',
  answers: '{"answers":[["an option"]]}',
  text: '{"text":"…"}',
};

function checkChoices({ questions }: AskContent, answers: string[][]): void {
  if (answers.length !== questions.length)
    throw new UserError(`answers: give one list of options for each question, which makes ${questions.length}.`);
  for (const [index, { options, multiple }] of questions.entries()) {
    const chosen = answers[index] ?? [];
    const unknown = chosen.find((option) => !options.includes(option));
    if (unknown !== undefined)
      throw new UserError(`answers: "${unknown.slice(0, 60)}" is not an option. Choose from: ${options.join(", ")}.`);
    if (chosen.length === 0 || new Set(chosen).size < chosen.length || (chosen.length > 1 && !multiple))
      throw new UserError(`answers: question ${index + 1} takes ${multiple ? "one or more options" : "one option"}.`);
  }
}

/** Throws a UserError that says why, unless the ask takes this answer. */
export function checkAnswer(ask: AskContent, answer: Answer): void {
  const [form, taken] = [formOf(answer), formsTakenBy(ask)];
  if (taken.includes(form)) {
    if ("answers" in answer) checkChoices(ask, answer.answers);
  } else if (formsTakenBy({ ...ask, whole: true }).includes(form)) {
    throw new UserError("a part of this was cut, masked or not sent, so only the terminal can say yes to it.");
  } else {
    throw new UserError(`this ${ask.kind} takes ${taken.map((each) => EXAMPLES[each]).join(" or ")}.`);
  }
}
