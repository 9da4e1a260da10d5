import { join } from "node:path";
import { oneLine } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { fields, text } from "../payload.ts";
import { transcriptHead, transcriptLines } from "../transcript.ts";

/** A transcript is `sessions/YEAR/MONTH/DAY/NAME` in Codex's folder. */
export const indexOf = (transcript: string): string => join(transcript, "../../../../../session_index.jsonl");

/** The index has a line for each name that a thread has had: its first prompt, a generated title, or a `/rename`. */
export function threadName(index: string, sessionId: string): string | undefined {
  const lines = transcriptLines(index).lines.map(fields);
  return text(lines.findLast(({ id }) => id === sessionId)?.thread_name);
}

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
