/**
 * The kinds of wording that tell what a closing message means.
 *
 * Each phrase is the source of a regular expression in lower case, with two shorthands: `*` is the rest of a word,
 * and `…` is a few words of any kind. Accents are ignored, and `^` is the start of a sentence.
 */
export interface Phrases {
  /** Frequent words, by which the language is recognised. */
  common: string[];
  /** The work is done: "I've added", "fixed". */
  finished: string[];
  /** What is finished is only the groundwork: "the analysis is complete", "updated the plan". */
  groundwork?: string[];
  /** The work could not be done: "I can't", "still fails". */
  stuck: string[];
  /** The work is only proposed: "here is the plan". */
  proposal: string[];
  /** A fault or its cure is explained: "the cause is", "the fix would be". */
  diagnosis?: string[];
  /** The agent says outright that it waits: "I need your", "once you confirm". */
  waiting: string[];
  /** It asks for something that the person has: "please send", "tell me which". */
  request: string[];
  /** It asks for consent: "may I", "do you approve". */
  consent: string[];
  /** It asks what it ought to do: "should I". */
  guidance: string[];
  /** It offers to do something: "want me to". */
  offer: string[];
  /** It asks for a choice: "which", "do you prefer". */
  choice: string[];
  /** The word between alternatives. */
  or: string[];
  /** What is offered is the work itself: "go ahead", "implement". */
  proceed: string[];
  /** It names a proposal as still to be carried out or chosen: "apply this fix", "which approach". */
  pending?: string[];
  /** What is offered is beyond the work: "also", "next", "commit". */
  extra: string[];
  /** What is offered cannot be undone: "delete", "overwrite". */
  destructive: string[];
  /** Needs no answer: "anything else", "what next". */
  courtesy: string[];
  /** Applies only if something happens: "if it fails again". */
  condition: string[];
  /** An invitation to try the result: "try it", "does it work now". */
  trial: string[];
  /** What a diagnosis needs: "logs", "output". */
  evidence: string[];
  /** The start of a question that a writer asks in order to answer it: "why". */
  rhetorical: string[];
  /** A question that tests the person, as a tutor's does: "hint", "imagine". */
  quiz?: string[];
}

export interface Language {
  /** Whether a phrase must be whole words. False where words are not spaced, or take endings freely. */
  wholeWords: boolean;
  phrases: Phrases;
}

export type Says = (kind: keyof Phrases, text: string) => boolean;

/** Lower case without accents. Composing again keeps Korean syllables and Japanese voiced kana whole. */
export function fold(text: string): string {
  return text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replaceAll("’", "'");
}

const LETTER = "[a-zа-яßł]";

// Compiled on first use: this module is loaded far more often than a turn ends.
const compiled = new Map<string[], RegExp>();

function pattern({ phrases, wholeWords }: Language, kind: keyof Phrases): RegExp {
  const list = phrases[kind];
  if (!list) return /(?!)/;
  let found = compiled.get(list);
  if (!found) {
    const source = fold(list.join("|")).replaceAll("*", `${LETTER}{0,12}`).replaceAll("…", ".{0,70}");
    found = new RegExp(wholeWords ? `(?<!${LETTER})(?:${source})(?!${LETTER})` : source, "gm");
    compiled.set(list, found);
  }
  return found;
}

/** The language with the most of its frequent words in a folded text. A tie goes to the one listed first. */
export function recognise(text: string, languages: Language[]): Language | undefined {
  const counts = languages.map((language) => text.match(pattern(language, "common"))?.length ?? 0);
  const most = Math.max(...counts);
  // One word in a long text is a borrowed term or a coincidence.
  return most > text.length / 120 ? languages[counts.indexOf(most)] : undefined;
}

/** Tests folded text for a kind of wording in any of these languages. */
export function speaking(languages: Language[]): Says {
  return (kind, text) => languages.some((language) => text.search(pattern(language, kind)) >= 0);
}
