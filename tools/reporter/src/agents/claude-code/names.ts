import type { NameSource } from "../names.ts";
import { type Fields, text } from "../payload.ts";
import { linesWith } from "../transcript.ts";

/** The transcript has a line for the generated title and for each `/rename`. Claude Code repeats them near its end. */
export const names: NameSource = {
  fileOf: (transcript) => transcript,
  read(file, _sessionId, from) {
    const lines = linesWith('-title"', file, from);
    const last = (wanted: string): Fields | undefined => lines.findLast(({ type }) => type === wanted);
    return { givenTitle: text(last("custom-title")?.customTitle), ownTitle: text(last("ai-title")?.aiTitle) };
  },
};
