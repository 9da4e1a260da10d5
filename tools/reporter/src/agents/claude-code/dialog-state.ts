// A yes in the terminal leaves a waiting hook running. But Claude Code keeps a file for each of its processes, whose
// `status` is `waiting` while a dialog is on the screen.
import { homedir } from "node:os";
import { join } from "node:path";
import { readJson } from "#files";
import type { DialogHook, HookAsk } from "../../answering/answerer.ts";
import { turnAnsweringOff } from "../../answering/mode.ts";
import { fileMemory } from "../../hook/memory.ts";
import { log } from "../../log.ts";

/** A dialog that has not shown by then may be waiting for the hook to exit. */
const SHOWS_WITHIN_MS = 3000;

/** One dialog that was never seen may have been answered at once. This many in a row were hidden. */
const MOST_UNSEEN = 3;

const readStatus = (path: string): { status?: string; statusUpdatedAt?: number } => readJson(path) ?? {};

/** Whether the dialog that was on the screen at `time` still is. */
export function showsDialog(screenFile: string, time: number): boolean {
  const { status, statusUpdatedAt = 0 } = readStatus(screenFile);
  return status === "waiting" && statusUpdatedAt <= time;
}

export function followDialog({ home, env, at, agentPid }: DialogHook): Pick<HookAsk, "isOver" | "screenFile"> {
  const screenFile = join(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "sessions", `${agentPid}.json`);
  const unseen = fileMemory(home, "claude-code unseen dialogs", (problem) => log(home, "answering", problem));
  let hasShown = false;
  function isOver(): boolean {
    const { status, statusUpdatedAt = hasShown ? Date.now() : 0 } = readStatus(screenFile);
    if (status === "waiting" && !hasShown) unseen.clear();
    hasShown ||= status === "waiting";
    if (status === undefined || status === "waiting") return false;
    // An older status is the one from before this dialog.
    if (statusUpdatedAt > at) return true;
    if (Date.now() - at < SHOWS_WITHIN_MS) return false;
    unseen.set(`${at} ${process.pid}`, true);
    if ([...unseen.keys()].length >= MOST_UNSEEN) {
      unseen.clear();
      turnAnsweringOff(home, "claude-code", "its dialogs do not seem to show while a hook waits.");
    }
    return true;
  }
  return { isOver, screenFile };
}
