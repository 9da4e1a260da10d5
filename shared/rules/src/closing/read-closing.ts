import type { Says } from "./language.ts";
import { lengthOf, type Sentence, splitSentences } from "./sentences.ts";
import { judge, kindOf, mayAsk, type Verdict } from "./weigh-ask.ts";
import { readWork, wordingOf } from "./work.ts";

export interface Closing {
  verdict: Verdict;
  /** The sentence or lines that ask, with their options, as they stand in the message. Absent for done. */
  request?: string;
}

// Only the two ends of a long message are read: the start says what was done, and the end what is asked.
const HEAD = 1500;
const TAIL = 6000;
/** How much may follow a request, in letters, before the message has moved on to something else. */
const REMARK = 320;

/** The index of the first sentence after which come only questions, options and a short remark. */
function closingStart(sentences: Sentence[]): number {
  let followed = 0;
  for (let index = sentences.length - 1; index >= 0; index--) {
    const { text, place, question } = sentences[index] as Sentence;
    followed += Math.max(lengthOf(text), 30) / (question || place === "item" ? 5 : 1);
    if (followed > REMARK) return index;
  }
  return 0;
}

/** The index of the last of the list items that directly follow a sentence, or its own if there are none. */
function endOfOptions(sentences: Sentence[], index: number): number {
  let last = index;
  while (sentences[last + 1]?.place === "item" || /^(?:\d[.)]|option\b)/.test(sentences[last + 1]?.text ?? "")) last++;
  return last;
}

/** Decides from its wording whether an agent's last message leaves it waiting for the person. */
export function readClosing(message: string): Closing {
  const whole = message.trimEnd();
  const cut = whole.length > HEAD + TAIL;
  const tail = cut ? whole.slice(-TAIL) : whole;
  const sentences = splitSentences(tail, cut);
  const all = cut ? [...splitSentences(whole.slice(0, HEAD), false), ...sentences] : sentences;
  const wording = wordingOf(all);
  const start = closingStart(sentences);
  // Most messages ask nothing, and their hook is spared the compiling of most word lists.
  if (!sentences.slice(start).some((sentence) => mayAsk(sentence, wording.says))) return { verdict: "done" };
  const work = readWork(all, wording);

  const asks: { verdict: Verdict; first: number; last: number }[] = [];
  for (let index = start; index < sentences.length; index++) {
    const sentence = sentences[index] as Sentence;
    const following = sentences.slice(index + 1);
    const kind = kindOf(sentence, following, work);
    if (!kind) continue;
    const last = endOfOptions(sentences, index);
    const verdict = judge(
      {
        ...sentence,
        kind,
        // What "Would you like me to:" offers is in the next line.
        text: kind === "offer" && sentence.leadsOn ? `${sentence.text}\n${following[0]?.text ?? ""}` : sentence.text,
        before: sentences.slice(Math.max(0, index - 3), index),
        after: sentences.slice(last + 1),
        hasOptions: last > index,
      },
      work,
    );
    asks.push({ verdict, first: index, last });
    // The items under "Would you like me to:" are its options, even where each ends in a question mark.
    if (sentence.place !== "item" && (sentence.leadsOn || sentence.question)) index = last;
  }

  for (const verdict of ["blocked", "unsure"] as const) {
    const found = asks.filter((ask) => ask.verdict === verdict);
    const [first, last] = [found[0], found.at(-1)];
    if (first && last) return { verdict, request: quote(tail, sentences, first.first, last.last, work.says) };
  }
  return { verdict: "done" };
}

function quote(text: string, sentences: Sentence[], first: number, last: number, says: Says): string {
  const asking = sentences[first] as Sentence;
  let from = first;
  // "Which one?" with no options after it means the list before it.
  if (first === last && says("choice", asking.text)) {
    while (sentences[from - 1]?.place === "item") from--;
  }
  return text.slice(sentences[from]?.start, sentences[last]?.end).trim();
}
