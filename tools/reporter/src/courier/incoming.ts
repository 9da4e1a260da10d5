import { type FSWatcher, watch } from "node:fs";
import { pathIn, type Spool } from "../paths.ts";

/** The delay before reading a new entry. The agent is waiting for the hook that wrote it, so let that hook exit first. */
const HOOK_EXIT_MS = 10;

/**
 * Tool activity comes in bursts, and the courier cannot take the next hook while it sends the last. So that is gathered
 * for longer, unless it may close a dialog.
 */
const ACTIVITY_MS = 400;

/** Calls `wake` soon after an entry arrives in the spool. */
export function watchIncoming(spool: Spool, hasDialogs: () => boolean, wake: () => void): FSWatcher {
  const pending = new Set<number>();
  return watch(pathIn(spool, "incoming"), (_, name) => {
    if (name?.startsWith(".")) return;
    const delay = name?.endsWith(".activity") && !hasDialogs() ? ACTIVITY_MS : HOOK_EXIT_MS;
    if (pending.has(delay)) return;
    pending.add(delay);
    setTimeout(() => {
      pending.delete(delay);
      wake();
    }, delay).unref();
  });
}
