import { basename } from "node:path";
import type { Environment } from "@agentbeacon/contract/home";
import type { Adapter } from "../agents/adapter.ts";
import { type ProcessInfo, processes, processView } from "../os/processes.ts";
import type { CourierHints } from "../spool/entry.ts";

/** The process that a session runs in, and whether a person is at it. */
export interface AgentProcess {
  process?: CourierHints["process"];
  attended?: boolean;
}

const SHELL = /^-?(?:(?:ba|da|z|k|tc|fi|a)?sh|env)$/;
const INTERPRETER = /^(?:node|nodejs|bun|deno)[\d.]*$/;

/** The first process from `pid` upwards that is not merely the shell around a hook. */
function firstBeyondShells(pid: number): ProcessInfo | undefined {
  const found = processes.find(pid);
  return found && SHELL.test(basename(found.args()[0] ?? "")) ? firstBeyondShells(found.parent) : found;
}

function runs(found: ProcessInfo, program: RegExp): boolean {
  const [executable = "", ...rest] = found.args();
  const script = INTERPRETER.test(basename(executable)) ? rest.find((arg) => !arg.startsWith("-")) : undefined;
  return program.test(executable) || program.test(script ?? "");
}

export function givenPid({ pidVariable }: Adapter, env: Environment): number | undefined {
  const pid = Number(pidVariable && env[pidVariable]);
  return pid > 0 ? pid : undefined;
}

/**
 * The agent's process, or none if in doubt: were a short-lived wrapper taken for it, its exit would read as the agent's
 * death.
 */
function identifyAgent(adapter: Adapter, env: Environment, from: number): ProcessInfo | undefined {
  const given = givenPid(adapter, env);
  if (given) return processes.find(given);
  const found = firstBeyondShells(from);
  return found && runs(found, adapter.program) ? found : undefined;
}

/** `from` is the pid at which to start looking: a hook's parent, or a plugin's own. */
export function findAgentProcess(adapter: Adapter, env: Environment, from: number): AgentProcess {
  const found = identifyAgent(adapter, env, from);
  if (!found) return {};
  const { pid, started, terminal } = found;
  const headless = found.args().some((arg) => adapter.headless.test(arg));
  return {
    process: { pid, started, terminal, view: processView() },
    attended: headless ? false : terminal ? true : undefined,
  };
}
