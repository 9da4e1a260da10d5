import { join } from "node:path";
import { oneLine } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import type { NameSource } from "../names.ts";
import { text } from "../payload.ts";
import { linesWith, transcriptHead } from "../transcript.ts";

/** A transcript is `sessions/YEAR/MONTH/DAY/NAME` in Codex's folder. */
const indexOf = (transcript: string): string => join(transcript, "../../../../../session_index.jsonl");

/** The index has a line for each name that a thread has had: its first prompt, a generated title, or a `/rename`. */
function threadName(index: string, sessionId: string, from = 0): string | undefined {
  return text(linesWith(sessionId, index, from).findLast(({ id }) => id === sessionId)?.thread_name);
}

/** The index does not say who gave a name, so all count as Codex's own, and the latest wins. */
export const names: NameSource = {
  fileOf: indexOf,
  read(index, sessionId, from) {
    const name = threadName(index, sessionId, from);
    // A prompt that Codex has cut is no better than the whole one, and half a secret may not be recognised.
    return { ownTitle: name?.endsWith("…") ? undefined : name };
  },
};

/** `NAME | PROJECT`, after a spinner or a call for attention. iTerm2 adds the program's name in brackets. */
const TERMINAL_TITLE = /^(?<asks>\[ . \] Action Required \| )?(?:[⠀-⣿] )?(?<name>.+) \| (?<project>.+?)(?: \(\w+\))?$/;

/** Codex cuts each part of a title, and marks the cut with three dots. */
function abridges(shown: string, whole: string): boolean {
  return shown === whole || (shown.endsWith("...") && whole.startsWith(shown.slice(0, -3)));
}

export function readTerminalTitle(title: string, sessionId: string, transcript: string): { asks: boolean } | undefined {
  const { asks, name, project } = TERMINAL_TITLE.exec(title)?.groups ?? {};
  const own = threadName(indexOf(transcript), sessionId);
  if (!name || !project || !own || !abridges(name, oneLine(own))) return undefined;
  // The project is the folder that the thread began in, or the repository above it.
  const folder = parseWhole<string>(/"cwd":("(?:[^"\\]|\\.)*")/.exec(transcriptHead(transcript))?.[1] ?? "");
  return folder?.split("/").some((part) => abridges(project, part)) ? { asks: asks !== undefined } : undefined;
}
