import type { Ask } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { descriptionsOf, diffLines } from "../answer-words.ts";

/**
 * Letters that run from right to left would swap a command's words, and turn a `>` between them round. So every stretch
 * outside ASCII is laid out by itself.
 */
const inOrder = (line: string): (JSX.Element | string)[] =>
  line.split(/(\P{ASCII}+)/u).map((part, index) => (index % 2 ? <bdi key={index}>{part}</bdi> : part));

/** All of the text, never cut, scrolled or read as markup. */
export function AskText({ ask: { kind, text } }: { ask: Ask }): JSX.Element | null {
  if (!text) return null;
  return (
    <pre class={`shown ${kind}`} dir={kind === "permission" ? "ltr" : "auto"}>
      {kind === "permission"
        ? diffLines(text).map(([line, change], index) => (
            <span key={index} class={change}>
              {inOrder(line)}
            </span>
          ))
        : text}
    </pre>
  );
}

interface QuestionsProps {
  ask: Ask;
  choices: string[][];
  onChoose(choices: string[][]): void;
}

export function Questions({ ask, choices, onChoose }: QuestionsProps): JSX.Element {
  const descriptions = descriptionsOf(ask);
  function toggle(index: number, label: string): void {
    const isChosen = (option: string): boolean => (option === label) !== !!choices[index]?.includes(option);
    const chosen = ask.questions[index]?.multiple ? (ask.options[index] ?? []).filter(isChosen) : [label];
    onChoose(choices.map((old, place) => (place === index ? chosen : old)));
  }
  return (
    <>
      {!descriptions && <AskText ask={ask} />}
      {ask.questions.map(({ text, multiple }, index) => (
        <fieldset key={index}>
          <legend dir="auto">
            {text}
            {multiple && <small>Choose one or more.</small>}
          </legend>
          {ask.options[index]?.map((label, place) => (
            <label key={label} class="option">
              <input
                type={multiple ? "checkbox" : "radio"}
                name={`${ask.id} ${index}`}
                value={label}
                checked={choices[index]?.includes(label)}
                onChange={() => toggle(index, label)}
              />
              <span dir="auto">
                {label}
                <small>{descriptions?.[index]?.[place]}</small>
              </span>
            </label>
          ))}
        </fieldset>
      ))}
    </>
  );
}
