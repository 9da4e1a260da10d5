import { recognise, type Says, speaking } from "./language.ts";
import { english } from "./languages/english.ts";
import { LANGUAGES } from "./languages/index.ts";
import { type Sentence, splitSentences } from "./sentences.ts";

export interface Closing {
  verdict: "blocked" | "unsure" | "done";
  /** The sentence or lines that ask, with their options, as they stand in the message. Absent for done. */
  request?: string;
}

type Verdict = Closing["verdict"];

// Only the two ends of a long message are read: the start says what was done, and the end what is asked.
const HEAD = 1500;
const TAIL = 6000;
/** How much may follow a request, in letters, before the message has moved on to something else. */
const REMARK = 320;
/** A message with no more letters than this beside its question is little more than that question. */
const BARE = 60;
/** A message with fewer letters than this has had little room to deliver anything. */
const SHORT = 640;
/** A message with more letters than this has likely delivered something: a report, or the answer to a question. */
const LONG = 1200;

/** What the message as a whole says about the work. */
interface Work {
  says: Says;
  knownLanguage: boolean;
  finished: boolean;
  stuck: boolean;
  proposed: boolean;
  length: number;
}

/** A Chinese, Japanese or Korean character says about as much as three letters. */
const lengthOf = (text: string): number => text.length + 2 * (text.match(/[\u3040-\ud7af]/g)?.length ?? 0);

const join = (sentences: Sentence[]): string => sentences.map(({ text }) => text).join("\n");

function readWork(sentences: Sentence[]): Work {
  const all = join(sentences);
  const language = recognise(all.slice(-600), LANGUAGES);
  // Agents mix English into every other language.
  const says = speaking(language && language !== english ? [language, english] : [english]);
  const statements = sentences.filter(
    ({ question, text }) => !question && !says("condition", text) && !says("waiting", text),
  );
  // A list may describe anything, so past the opening only prose counts as a report on the work.
  const reports = statements.filter(({ place }, index) => place !== "item" || index < 2);
  const lastSaying = (kind: "finished" | "stuck" | "proposal"): number =>
    reports.findLastIndex(({ text }) => says(kind, text));
  const [finished, stuck, proposed] = [lastSaying("finished"), lastSaying("stuck"), lastSaying("proposal")];
  const isStuck = stuck >= 0 && stuck >= finished;
  // "I've written a plan" reports a proposal, whatever the plan goes on to say.
  const firstReport = reports.find(({ text }) => says("finished", text));
  const onlyPlanned = firstReport !== undefined && says("proposal", firstReport.text);
  return {
    says,
    knownLanguage: language !== undefined,
    finished: finished >= 0 && !isStuck,
    stuck: isStuck,
    proposed: onlyPlanned || proposed > finished,
    length: lengthOf(all),
  };
}

const isBare = (text: string, work: Work): boolean => work.length - lengthOf(text) <= BARE;

/** "Want me to…?" and "Should I…?" block when they are about the work itself, and not about more work. */
function judgeOffer(text: string, work: Work): Verdict {
  const { says, finished, stuck, proposed } = work;
  const proceeds = says("proceed", text);
  if ((proposed || (!finished && says("proposal", text))) && proceeds && (!says("extra", text) || says("or", text)))
    return "blocked";
  if (stuck && says("or", text) && work.length < LONG) return "blocked";
  const guidance = says("guidance", text);
  if (guidance && says("destructive", text)) return finished ? "unsure" : "blocked";
  if (guidance && !finished && says("or", text)) return "blocked";
  if (says("extra", text)) return stuck ? "unsure" : "done";
  if (finished) return guidance && says("or", text) ? "blocked" : "done";
  if (guidance || proceeds || isBare(text, work)) return "blocked";
  if (stuck) return work.length < SHORT ? "blocked" : "unsure";
  return says("or", text) && work.length < SHORT ? "unsure" : "done";
}

function judgeRequest(text: string, before: string, { says, finished }: Work): Verdict {
  if (!finished || says("evidence", text)) return "blocked";
  return says("trial", `${before}\n${text}`) || says("extra", text) ? "done" : "blocked";
}

/** A question with none of the wording of an offer, a request or a courtesy. */
function judgeQuestion(sentence: Sentence, following: Sentence[], work: Work): Verdict | undefined {
  const { says, finished } = work;
  const { text, place } = sentence;
  const next = following[0];
  const choice = says("choice", text);
  if (next && !next.question && says("rhetorical", text)) return undefined;
  if (next && /^(yes|no|nope|because|si|sim|oui|non|ja|nein|да|нет)[ ,.:!]/.test(next.text) && next.place === "prose") {
    return undefined;
  }
  if (next && place === "heading" && !(choice && next.place === "item")) return undefined;
  if (!work.knownLanguage && !choice) {
    if (following.some(({ place, question }) => place === "prose" && !question)) {
      return work.length < REMARK ? "unsure" : undefined;
    }
    return isBare(join([sentence, ...following]), work) ? "blocked" : "unsure";
  }
  if (!choice && !work.stuck && !work.proposed && says("trial", text) && !says("evidence", text)) {
    return finished ? "done" : "unsure";
  }
  if (!finished) {
    if (choice || work.length < SHORT) return "blocked";
    // A long explanation may end on a question to think about. A questionnaire wants its answers.
    const questionnaire = following.filter(({ question }) => question).length >= 3;
    return questionnaire || ((work.length < LONG || work.stuck) && (!next || next.question)) ? "blocked" : "unsure";
  }
  if (says("extra", text) || says("trial", text)) return "done";
  // After a long report of finished work, a choice may just be about what to do next.
  if (choice) return says("guidance", text) || work.length < LONG ? "blocked" : "unsure";
  if (says("evidence", text)) return "blocked";
  // After finished work, a list of questions is a checklist for trying it.
  return place === "item" ? undefined : "unsure";
}

/** What one sentence asks of the person, or undefined if it asks nothing. */
function judge(sentence: Sentence, before: string, following: Sentence[], work: Work): Verdict | undefined {
  const { says } = work;
  const { text, question, leadsOn } = sentence;
  const conditional = says("condition", text);
  if (says("waiting", text) && !conditional) {
    return work.finished && says("extra", text) && !says("evidence", text) ? "done" : "blocked";
  }
  if (says("courtesy", text)) {
    // "Let me know if you'd like me to go ahead" is no courtesy while nothing has been done.
    const awaitsStart =
      !work.finished && says("proceed", text) && (question || (says("offer", text) && !says("extra", text)));
    if (!awaitsStart) return "done";
    if (!question) return "blocked";
  }
  if (conditional && !question) return leadsOn ? "done" : undefined;
  if (question && says("consent", text)) {
    return work.finished && !work.proposed && (says("extra", text) || says("trial", text)) ? "done" : "blocked";
  }
  if (says("request", text)) return judgeRequest(text, before, work);
  if ((question || leadsOn) && !says("choice", text) && (says("offer", text) || says("guidance", text))) {
    return judgeOffer(leadsOn ? join([sentence, ...following.slice(0, 1)]) : text, work);
  }
  if (question) return judgeQuestion(sentence, following, work);
  return leadsOn && says("choice", text) && says("offer", text) && !work.finished ? "blocked" : undefined;
}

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
  const work = readWork(cut ? [...splitSentences(whole.slice(0, HEAD), false), ...sentences] : sentences);

  const asks: { verdict: Verdict; first: number; last: number }[] = [];
  for (let index = closingStart(sentences); index < sentences.length; index++) {
    const sentence = sentences[index] as Sentence;
    const before = sentences[index - 1]?.text ?? "";
    let verdict = judge(sentence, before, sentences.slice(index + 1), work);
    if (!verdict) continue;
    // "Which would you prefer?" just after an offer of more work is part of that offer.
    const previous = asks.at(-1);
    const afterOffer = previous?.verdict === "done" && previous.last === index - 1;
    if (afterOffer && !work.stuck && work.says("choice", sentence.text) && !work.says("guidance", sentence.text)) {
      verdict = work.finished ? "done" : verdict === "blocked" && !work.proposed ? "unsure" : verdict;
    }
    const last = endOfOptions(sentences, index);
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
