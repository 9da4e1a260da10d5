import { type AlertType, cutText, formatDuration, LIMITS, oneLine } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import type { Facts, Shown } from "./facts.ts";
import type { Step } from "./step.ts";
import { titleOf } from "./titles.ts";

/** A phone shows one or two lines of a title, and the project should still fit. */
const WORK_CHARS = 60;

/** What is wanted: after an agent's name, and before the title of its work. */
const WORDS: Readonly<Record<AlertType | "reminder", [afterAgent: string, beforeTitle: string]>> = {
  needs_attention: ["needs you", "Needs you"],
  reminder: ["still needs you", "Still needs you"],
  failed: ["failed", "Failed"],
  completed: ["finished", "Finished"],
  working: ["is working", "Working"],
  waiting: ["is waiting", "Waiting"],
  stale: ["went quiet", "Went quiet"],
};

/**
 * Such as `Needs you: Fix checkout · shop · fix-cart · codex on MB16`. Work with no title goes by its agent's name:
 * `deploy failed · shop on MB16`.
 */
export function alertTitle(facts: Facts, kind: AlertType | "reminder"): string {
  const [afterAgent, beforeTitle] = WORDS[kind];
  const { project, branch, machine } = facts;
  const agent = cutText(oneLine(facts.agent), LIMITS.labelChars);
  const place = [project, branch].filter(Boolean);
  const title = titleOf(facts);
  if (title) return [`${beforeTitle}: ${cutText(title, WORK_CHARS)}`, ...place, `${agent} on ${machine}`].join(" · ");
  return `${agent} ${afterAgent} · ${place.length > 0 ? `${place.join(" · ")} on ` : ""}${machine}`;
}

export function alertText(
  { facts, context }: Pick<Step, "facts" | "context">,
  { stale, message, reason, status }: Shown,
): string {
  if (stale)
    return `No word for ${formatDuration(context.now - facts.heardAt)}.${facts.task ? ` Task: ${facts.task}` : ""}`;
  return message ? withoutMarkdown(message, reason) : (facts.task ?? `The session ${WORDS[status][0]}.`);
}
