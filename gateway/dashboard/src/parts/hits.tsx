import { foldText } from "@agentbeacon/contract/search";
import type { ComponentChild, JSX } from "preact";

/** How many letters are kept on each side of a hit. */
const CONTEXT = 40;

/** Text with a search's hits marked, and the long stretches between them cut out, so that every hit is in view. */
export function Hits({ text, patterns }: { text: string; patterns: RegExp[] }): JSX.Element {
  if (patterns.length === 0) return <>{text}</>;
  const letters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(foldText);
  // Folding changes lengths, so each position in the folded text is traced back to its letter.
  const letterAt = folded.flatMap((letter, index) => Array<number>(letter.length).fill(index));
  const hits = patterns.flatMap((pattern) => {
    const match = pattern.exec(folded.join(""));
    if (!match?.[1]) return [];
    const end = match.index + match[0].length;
    return { from: letterAt[end - match[1].length] ?? 0, to: (letterAt[end - 1] ?? 0) + 1 };
  });

  function between(from: number, to: number, head: number, tail: number): string {
    const all = letters.slice(from, to);
    if (all.length > head + tail + CONTEXT) all.splice(head, all.length - head - tail, "…");
    return all.join("");
  }
  const parts: ComponentChild[] = [];
  let done = 0;
  for (const { from, to } of hits.sort((a, b) => a.from - b.from)) {
    if (to <= done) continue;
    parts.push(
      between(done, from, done && CONTEXT, CONTEXT),
      <mark>{letters.slice(Math.max(from, done), to).join("")}</mark>,
    );
    done = to;
  }
  return <>{[...parts, between(done, letters.length, 2 * CONTEXT, 0)]}</>;
}
