// A hook cannot see what its agent makes of an answer, because the agent acts only once the hook has exited. So where the
// dialog is on a screen, the hook leaves its ask to the courier, which confirms it by the dialog's closing.
import type { Agent } from "@agentbeacon/contract";
import { ADAPTERS } from "../agents/adapters.ts";
import type { Watch } from "../courier/watches.ts";
import type { AskFile, PrintedFile } from "./ask-files.ts";

const CLOSES_WITHIN_MS = 10_000;

/**
 * What became of a printed answer whose dialog the courier still knows as open. Undefined while it is too early to say.
 * Beside another dialog the screen tells nothing, and that one keeps the session asking in any case.
 */
export function fateOf(
  { offer }: AskFile,
  printed: PrintedFile,
  { dialogs }: Watch,
): "applied" | "ignored" | undefined {
  const { showsDialog } = ADAPTERS[offer.agent as Agent] ?? {};
  if (dialogs.length > 1 || !showsDialog?.(printed.screenFile, printed.at)) return "applied";
  return Math.abs(Date.now() - printed.at) < CLOSES_WITHIN_MS ? undefined : "ignored";
}
