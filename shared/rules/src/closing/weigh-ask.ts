import type { Phrases, Says } from "./language.ts";
import { join, lengthOf, type Sentence } from "./sentences.ts";
import type { Work } from "./work.ts";

export type Verdict = "blocked" | "unsure" | "done";

type Kind = keyof typeof WEIGHT | "courtesy";

/** A sentence that asks something of the person, and what stands around it. */
export interface Ask extends Sentence {
  kind: Kind;
  /** The few sentences that lead up to it. */
  before: Sentence[];
  /** The rest of the message, past its options. */
  after: Sentence[];
  hasOptions: boolean;
}

/**
 * How strongly each kind of ask suggests by itself that the agent is waiting. The cues in `weigh` add to this.
 * The weights began as a fit to labelled closing messages, so change one only with such a set to check it on.
 */
const WEIGHT = { wait: 7, consent: 7, request: 7, choice: 3, question: 1, offer: -4 };
/** The least sums for these verdicts. */
const BLOCKED = 0;
const UNSURE = -2;

/** A message with no more letters than this beside its question is little more than that question. */
const BARE = 60;
/** A message with more letters than this has likely delivered something: a report, or the answer to a question. */
const LONG = 1200;

/** Whether the writer asks a question only in order to answer it. */
function isRhetorical({ text, place }: Sentence, next: Sentence | undefined, { says }: Work): boolean {
  if (!next) return false;
  if (!next.question && says("rhetorical", text)) return true;
  if (next.place === "prose" && /^(yes|no|nope|because|si|sim|oui|non|ja|nein|да|нет)[ ,.:!]/.test(next.text))
    return true;
  return place === "heading" && !(says("choice", text) && next.place === "item");
}

/** False only for a sentence in which `kindOf` would find nothing that could keep the agent waiting. */
export function mayAsk({ text, question, leadsOn }: Sentence, says: Says): boolean {
  return question || leadsOn || says("waiting", text) || says("request", text) || says("courtesy", text);
}

/** In what way a sentence asks something of the person, or undefined if it asks nothing. */
export function kindOf(sentence: Sentence, following: Sentence[], work: Work): Kind | undefined {
  const { text, question, leadsOn } = sentence;
  const says = (kind: keyof Phrases): boolean => work.says(kind, text);
  if (says("waiting") && !says("condition")) return "wait";
  if (says("courtesy")) {
    // "Let me know if you'd like me to go ahead" is no courtesy while nothing has been done.
    if (work.finished || !says("proceed")) return "courtesy";
    if (!question) return says("offer") && !says("extra") ? "consent" : "courtesy";
  }
  if (says("condition") && !question) return leadsOn ? "courtesy" : undefined;
  if (question && says("consent")) return "consent";
  if (says("request")) return "request";
  if ((question || leadsOn) && !says("choice") && (says("offer") || says("guidance"))) return "offer";
  if (!question) return leadsOn && says("choice") && says("offer") ? "choice" : undefined;
  if (isRhetorical(sentence, following[0], work)) return undefined;
  return says("choice") ? "choice" : "question";
}

/** The sum of the cues for and against an ask being one that the agent waits on. */
function weigh(ask: Ask, work: Work): number {
  const { kind, text, before, after } = ask;
  const says = (wording: keyof Phrases): boolean => work.says(wording, text);
  // "Shall I apply this fix?" shows that the fix is not in, whatever else the message calls finished.
  const pending = says("pending");
  const finished = work.finished && !work.proposed && !pending;
  const bare = work.length - lengthOf(text) <= BARE;
  const open = kind === "question" || kind === "choice";
  const outright = kind === "wait" || kind === "request";
  const goAhead = (kind === "offer" || kind === "consent") && says("proceed") && !finished;
  // A long message that reports no work and ends in an open question is a discussion, which needs the answer.
  const discussing = open && !work.finished;
  const evidence = kind !== "offer" && says("evidence");
  // In "Reload the page. Tell me what you see", the invitation is in the sentence before.
  const invitation = kind === "request" ? join([...before.slice(-1), ask]) : text;
  const trial = finished && kind !== "wait" && kind !== "offer" && !evidence && work.says("trial", invitation);
  // "Which would you prefer?" just after an offer is about whatever was offered.
  const subject = says("choice") && before.at(-1)?.question ? join([...before.slice(-1), ask]) : text;
  const extra = !pending && work.says("extra", subject) && !(says("guidance") && says("destructive"));

  const cues: [holds: boolean, weight: number][] = [
    // What the message says of the work.
    [finished, -3],
    [work.opensFinished && finished, -4],
    [work.proposed || work.stuck, 1],
    [bare, 5],
    [work.length > LONG && !work.proposed && !goAhead && !discussing, -3],

    // It asks for what the work needs: a go-ahead, a diagnosis's evidence, a decision.
    [goAhead, 5],
    [evidence, 7],
    [says("guidance"), 6],
    [says("guidance") && (says("or") || says("choice") || says("destructive")), 4],
    [says("or"), 1],
    [ask.hasOptions, 1],
    [after.some(({ question }) => question), 1],

    // It is about more work, or invites the person to try the result. An outright request stands even for more work.
    [extra && (kind === "offer" || kind === "choice" || (work.finished && !outright)), -8],
    [trial, -8],
    // "Once you merge it, I can start on the docs" is an offer in the shape of a wait.
    [kind === "wait" && finished && !evidence && says("offer"), -8],
    // After finished work, a list of questions is a checklist for trying it.
    [ask.place === "item" && work.finished, -4],
    [open && work.says("quiz", join([...before, ask, ...after])), -6],
    // Without a word list, nothing tells an offer from a question.
    [kind === "question" && !work.knownLanguage && !bare, -2],
  ];
  return cues.reduce((sum, [holds, weight]) => (holds ? sum + weight : sum), 0);
}

export function judge(ask: Ask, work: Work): Verdict {
  if (ask.kind === "courtesy") return "done";
  const sum = WEIGHT[ask.kind] + weigh(ask, work);
  if (sum >= BLOCKED) return "blocked";
  return sum >= UNSURE ? "unsure" : "done";
}
