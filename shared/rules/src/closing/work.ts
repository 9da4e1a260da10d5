import { recognise, type Says, speaking } from "./language.ts";
import { english } from "./languages/english.ts";
import { LANGUAGES } from "./languages/index.ts";
import { join, lengthOf, type Sentence } from "./sentences.ts";

/** What the message as a whole says about the work. */
export interface Work {
  says: Says;
  knownLanguage: boolean;
  finished: boolean;
  /** It says so in its first lines, as a report on a task does. */
  opensFinished: boolean;
  stuck: boolean;
  proposed: boolean;
  length: number;
}

export type Wording = Pick<Work, "says" | "knownLanguage">;

export function wordingOf(sentences: Sentence[]): Wording {
  // After a list of names or a log, only the last sentence may have words enough to tell the language by.
  const language = recognise(join(sentences).slice(-600), LANGUAGES) ?? recognise(join(sentences.slice(-1)), LANGUAGES);
  // Agents mix English into every other language.
  const says = speaking(language && language !== english ? [language, english] : [english]);
  return { says, knownLanguage: language !== undefined };
}

export function readWork(sentences: Sentence[], { says, knownLanguage }: Wording): Work {
  const statements = sentences.filter(
    ({ question, text }) => !question && !says("condition", text) && !says("waiting", text),
  );
  // A list may describe anything, so past the opening only prose counts as a report on the work.
  const reports = statements.filter(({ place }, index) => place !== "item" || index < 2);
  const saysFinished = ({ text }: Sentence): boolean => says("finished", text) && !says("groundwork", text);
  const finished = reports.findLastIndex(saysFinished);
  const stuck = reports.findLastIndex(({ text }) => says("stuck", text));
  const proposed = reports.findLastIndex(({ text }) => says("proposal", text));
  const isStuck = stuck >= 0 && stuck >= finished;
  // "I've written a plan" reports a proposal, whatever the plan goes on to say.
  const firstReport = reports.find(saysFinished);
  const onlyPlanned = firstReport !== undefined && says("proposal", firstReport.text);
  // A report of finished work explains the fault too, so a diagnosis counts only where nothing was done.
  const onlyDiagnosed = finished < 0 && reports.some(({ text }) => says("diagnosis", text));
  return {
    says,
    knownLanguage,
    finished: finished >= 0 && !isStuck,
    opensFinished: !onlyPlanned && reports.slice(0, 3).some(saysFinished),
    stuck: isStuck,
    proposed: onlyPlanned || onlyDiagnosed || proposed > finished,
    length: lengthOf(join(sentences)),
  };
}
