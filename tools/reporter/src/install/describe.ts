import { INSTALLERS } from "../agents/installers.ts";
import type { Outcome } from "./connect.ts";

export function titleOf({ agent, version }: Pick<Outcome, "agent" | "version">): string {
  return [INSTALLERS[agent].title, version].filter(Boolean).join(" ");
}

/** One agent's changes, for a person to read. */
export function describeOutcome(outcome: Outcome, userHome: string): string {
  const files = outcome.files.map(({ path, action, holds }) => {
    const short = path.startsWith(`${userHome}/`) ? `~${path.slice(userHome.length)}` : path;
    return `${action.padEnd(6)} ${short}: ${action === "keep" ? "up to date" : holds}`;
  });
  const error = outcome.error ? [`left alone. ${outcome.error}`] : [];
  const notes = outcome.notes.map((note) => `note   ${note}`);
  return [titleOf(outcome), ...files, ...error, ...notes].join("\n  ");
}

/** What to say at the end about the agents that were left alone, if any were. */
export function describeFaults(outcomes: Outcome[], command: string): string | undefined {
  const faults = outcomes.flatMap((outcome) => (outcome.error ? [`${titleOf(outcome)}: ${outcome.error}`] : []));
  if (faults.length === 0) return undefined;
  return ["some settings were left alone.", ...faults, `Mend them, then run \`agentbeacon ${command}\` again.`].join(
    "\n",
  );
}
