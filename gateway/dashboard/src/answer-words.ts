// How an ask's text is laid out, and how the fate of an answer is put into words.
import type { AnswerForm, Ask } from "@agentbeacon/contract";

export const APPLIED: Readonly<Record<AnswerForm, string>> = {
  allow: "Allowed",
  deny: "Denied",
  answers: "Answered",
  text: "Replied",
};

/** What became of an answer that is no longer open. Unless it is `mine`, another answer was first. */
export function fateOf({ state, answered, kind }: Ask, mine: boolean): string {
  if (state === "gone" || !answered)
    return kind === "reply"
      ? "Not delivered: the session has moved on, or closed."
      : "Too late: already answered at the terminal, or closed.";
  if (!mine)
    return `Too late: already ${state === "applied" ? APPLIED[answered.form].toLowerCase() : "answered"} by ${answered.by}.`;
  return state === "applied" ? `${APPLIED[answered.form]}.` : "Sent. The work machine has not confirmed it yet.";
}

/**
 * Each line with its line break, and whether a diff adds or removes it. An input of several lines is indented. There a
 * mark counts only below a diff's header, so that a command's `--flag` does not look removed.
 */
export function diffLines(text: string): [line: string, change: "added" | "removed" | undefined][] {
  let inDiff = false;
  return (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    inDiff = line.startsWith("  ") && (inDiff || /^ {2}(@@|\*\*\* )/.test(line));
    const mark = line[inDiff ? 2 : 0];
    return [line, mark === "+" ? "added" : mark === "-" ? "removed" : undefined];
  });
}

/**
 * What the ask's text says of each option, by question. Null unless the questions, their options and these descriptions
 * make up the whole text.
 */
export function descriptionsOf({ text, questions, options }: Ask): string[][] | null {
  let rest = text;
  const descriptions = questions.map((question, index) => {
    rest = rest.slice(question.text.length);
    return (options[index] ?? []).map((label, place, labels) => {
      rest = rest.slice(`\n- ${label}`.length);
      const [option, following] = [labels[place + 1], questions[index + 1]];
      const next = option === undefined ? following && `\n\n${following.text}` : `\n- ${option}`;
      const [said = ""] = next ? rest.split(next, 1) : [rest];
      rest = rest.slice(said.length + (option === undefined ? 2 : 0));
      return said.slice(": ".length);
    });
  });
  const line = (label: string, said?: string): string => `\n- ${label}${said ? `: ${said}` : ""}`;
  const rebuilt = questions.map(
    (question, index) =>
      question.text + options[index]?.map((label, place) => line(label, descriptions[index]?.[place])).join(""),
  );
  return questions.length > 0 && rebuilt.join("\n\n") === text ? descriptions : null;
}
