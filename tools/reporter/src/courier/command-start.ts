import type { KnownProcess, ProcessTree } from "../os/process-tree.ts";
import type { ProcessInfo } from "../os/processes.ts";
import { MASK } from "../privacy/mask.ts";

/** Agents quote a command anew for their shell, and `ps` shows it with no quotes at all. */
function bare(text: string): string {
  return text
    .replace(/["'\\]/g, "")
    .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "))
    .trim();
}

const WRAPPER_BEFORE = /(?:^| -\w*c| eval| --|[{(\n])\s?$/;
const WRAPPER_AFTER = /^\s?(?:$|< ?\/dev\/null|&& pwd|;?\s?[})])/;

function positionsOf(part: string, line: string, from: number): number[] {
  const positions: number[] = [];
  for (let at = line.indexOf(part, from); at >= 0; at = at < line.length ? line.indexOf(part, at + 1) : -1) {
    positions.push(at);
  }
  return positions;
}

/** Where in the line a command that begins at `start` can end. A mask in it stands for any text. */
function endsOf(command: string, line: string, start: number): number[] {
  const [head = "", ...rest] = command.split(MASK);
  let ends = line.startsWith(head, start) ? [start + head.length] : [];
  for (const part of rest) {
    ends = ends[0] === undefined ? [] : positionsOf(part, line, ends[0]).map((at) => at + part.length);
  }
  return ends;
}

/**
 * Whether a process is that command, bare or in an agent's wrapper. Merely containing it is not enough: `npm test`
 * waiting for approval must not be cleared by another tool's `npm test -- --watch`.
 */
export function runsCommand(args: readonly string[], command: string): boolean {
  const line = bare(args.join(" "));
  const wanted = bare(command);
  const [head] = wanted.split(MASK);
  if (!head) return false;
  return positionsOf(head, line, 0).some(
    (at) =>
      WRAPPER_BEFORE.test(line.slice(0, at)) &&
      endsOf(wanted, line, at).some((end) => WRAPPER_AFTER.test(line.slice(end))),
  );
}

const SEPARATOR = /&&|\|\||[;\n]/g;
const EXPANSION = /(?<=^|[ =])~|\$\w+|\$\{[^}]*\}|\$\([^)]*\)|[*?]+/g;
const MOST_STEPS = 20;

/**
 * The forms that a command's last step can take in the process list. A separator or a redirect may be quoted text, so
 * each is tried both ways.
 */
function lastStepsOf(command: string): string[] {
  const starts = [0, ...Array.from(command.matchAll(SEPARATOR), (found) => found.index + found[0].length)];
  return starts
    .slice(-MOST_STEPS)
    .map((start) => bare(command.slice(start)).replace(/^(?:\w+=\S* )+/, ""))
    .flatMap((step) => [step, step.replace(/ [\d&]?[<>].*/, "")])
    .map((step) => step.replace(EXPANSION, MASK))
    .filter(saysEnough);
}

/**
 * Whether a step is specific enough to match on. `node $SCRIPT` would match any of the agent's Node children, even our
 * hook.
 */
function saysEnough(step: string): boolean {
  if (!step.includes(MASK)) return step !== "";
  return !step.startsWith(MASK) && /\S\s+\S/.test(step.replaceAll(MASK, ""));
}

/**
 * Whether a process is the command's last step, perhaps behind an interpreter. A shell replaces itself with that step,
 * so the whole command is no longer visible.
 */
function runsLastStep(args: readonly string[], command: string): boolean {
  const lines = [args, args.slice(1)]
    .map((rest) => bare(rest.join(" ")))
    .flatMap((line) => [line, line.replace(/^\S*\//, "")]);
  return lastStepsOf(command).some((step) => lines.some((line) => endsOf(step, line, 0).includes(line.length)));
}

export interface Asked {
  command: string;
  /** When the dialog appeared. */
  at: number;
  agentPid: number;
}

/** Whether the agent has started the command since it asked. */
export function hasStarted({ command, at, agentPid }: Asked, tree: ProcessTree, now: number): boolean {
  const isIt = (found: KnownProcess): boolean => found.startedAt() >= at && isCommand(found, command, agentPid);
  return tree.beneath(agentPid, now, (all) => all.filter(isIt)).length > 0;
}

function isCommand(found: ProcessInfo, command: string, agentPid: number): boolean {
  const args = found.args();
  return runsCommand(args, command) || (found.parent === agentPid && runsLastStep(args, command));
}

/** The processes that run one of the agent's commands, and all beneath them. */
export function processesOf(command: string, agentPid: number, tree: ProcessTree, now: number): ProcessInfo[] {
  return tree.beneath(agentPid, now, (parentsFirst) => {
    const own = new Map<number, KnownProcess>();
    for (const found of parentsFirst) {
      if (own.has(found.parent) || isCommand(found, command, agentPid)) own.set(found.pid, found);
    }
    return [...own.values()];
  });
}
