import type { ProcessInfo, ProcessTable } from "../processes.ts";

/** Agents quote a command anew for their shell, and `ps` shows it with no quotes at all. */
function bare(text: string): string {
  return text
    .replace(/["'\\]/g, "")
    .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "))
    .trim();
}

const WRAPPER_BEFORE = /(?:^| -\w*c| eval| --|[{(\n])\s?$/;
const WRAPPER_AFTER = /^\s?(?:$|< ?\/dev\/null|&& pwd|;?\s?[})])/;

/**
 * Whether a process is that command, bare or in an agent's wrapper. Merely containing it is not enough: `npm test`
 * waiting for approval must not be cleared by another tool's `npm test -- --watch`.
 */
export function runsCommand(args: readonly string[], command: string): boolean {
  const line = bare(args.join(" "));
  const wanted = bare(command);
  for (let at = line.indexOf(wanted); wanted && at >= 0; at = line.indexOf(wanted, at + 1)) {
    if (WRAPPER_BEFORE.test(line.slice(0, at)) && WRAPPER_AFTER.test(line.slice(at + wanted.length))) return true;
  }
  return false;
}

/** A shell replaces itself with its last command, which leaves only that to be seen, perhaps behind an interpreter. */
function runsLastStep(args: readonly string[], command: string): boolean {
  const step = bare(command.split(/&&|[;\n]/).at(-1) ?? "")
    .replace(/^(?:\w+=\S* )+/, "")
    .replace(/ \d?>.*/, "");
  const forms = [args, args.slice(1)].map((rest) => bare(rest.join(" ")));
  return step !== "" && forms.some((line) => line === step || line.replace(/^\S*\//, "") === step);
}

function descendants(all: readonly ProcessInfo[], pid: number): ProcessInfo[] {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(all, child.pid)]);
}

export interface Asked {
  command: string;
  /** When the dialog appeared. */
  at: number;
  agentPid: number;
}

/** Whether the agent has started the command since it asked. */
export function hasStarted(
  { command, at, agentPid }: Asked,
  all: readonly ProcessInfo[],
  table: ProcessTable,
): boolean {
  return descendants(all, agentPid).some((found) => {
    if (table.startedAt(found) < at) return false;
    const args = found.args();
    return runsCommand(args, command) || (found.parent === agentPid && runsLastStep(args, command));
  });
}
