import { renameSync, statSync } from "node:fs";
import { messageOf, oneLine } from "@agentbeacon/contract";
import { appendLine, unlessGone } from "#files";
import { pathOf } from "./paths.ts";
import { mask } from "./privacy/mask.ts";

const LOG_BYTES = 512 * 1024;

/** Adds a line to the reporter's log. It never throws, as its callers have nobody else to tell. */
export function log(home: string, source: string, problem: unknown): void {
  const line = `${new Date().toISOString()} ${source}: ${oneLine(mask(messageOf(problem)))}`;
  const path = pathOf(home, "log");
  try {
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES) {
      unlessGone(() => renameSync(path, `${path}.1`));
    }
    appendLine(path, line);
  } catch (error) {
    console.error(`agentbeacon: ${line} (and cannot write ${path}: ${messageOf(error)})`);
  }
}
