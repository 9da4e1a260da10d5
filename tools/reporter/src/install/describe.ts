import { INSTALLERS } from "../agents/installers.ts";
import type { AgentResult } from "./connect.ts";

export function titleOf({ agent, version }: Pick<AgentResult, "agent" | "version">): string {
  return [INSTALLERS[agent].title, version].filter(Boolean).join(" ");
}

/** One agent's changes, for a person to read. */
export function describeResult(result: AgentResult, userHome: string): string {
  const files = result.files.map(({ path, action, holds }) => {
    const short = path.startsWith(`${userHome}/`) ? `~${path.slice(userHome.length)}` : path;
    return `${action.padEnd(6)} ${short}: ${action === "keep" ? "up to date" : holds}`;
  });
  const error = result.error ? [`left alone. ${result.error}`] : [];
  const notes = result.notes.map((note) => `note   ${note}`);
  return [titleOf(result), ...files, ...error, ...notes].join("\n  ");
}

/** What to say at the end about the agents that were left alone, if any were. */
export function describeFaults(results: AgentResult[], command: string): string | undefined {
  const faults = results.flatMap((result) => (result.error ? [`${titleOf(result)}: ${result.error}`] : []));
  if (faults.length === 0) return undefined;
  return ["some settings were left alone.", ...faults, `Mend them, then run \`agentbeacon ${command}\` again.`].join(
    "\n",
  );
}
