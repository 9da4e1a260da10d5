import { basename } from "node:path";
import type { Environment } from "@agentbeacon/contract/home";
import type { Adapter } from "../agents/adapter.ts";
import { ancestorsOf, type ProcessInfo, processes, processView } from "../os/processes.ts";
import { readSupervision } from "../run/supervision.ts";
import type { CourierHints } from "../spool/entry.ts";

/** The process that a session runs in, and whether a person is at it. */
export interface AgentProcess {
  process?: CourierHints["process"];
  attended?: boolean;
  /** When it started, and the pids above it, up to a supervisor. */
  startedAt?: number;
  ancestors?: number[];
  /** Its session began in a folder that is not reported. */
  ignored?: boolean;
}

const SHELL = /^-?(?:(?:ba|da|z|k|tc|fi|a)?sh|env)$/;
const INTERPRETER = /^(?:node|nodejs|bun|deno)[\d.]*$/;

/** The first process from `pid` upwards that is not merely the shell around a hook. */
function firstBeyondShells(pid: number): ProcessInfo | undefined {
  const found = processes.find(pid);
  return found && SHELL.test(basename(found.args()[0] ?? "")) ? firstBeyondShells(found.parent) : found;
}

/** Whether the process is this program, or an interpreter that runs it. */
export function runs(found: ProcessInfo, program: RegExp): boolean {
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
  if (found && adapter.hookHost?.test(found.args().join(" "))) {
    return ancestorsOf(found).find((above) => runs(above, adapter.program));
  }
  return found && runs(found, adapter.program) ? found : undefined;
}

/** `from` is the pid at which to start looking: a hook's parent, or a plugin's own. */
export function findAgentProcess(adapter: Adapter, env: Environment, from: number): AgentProcess {
  const found = identifyAgent(adapter, env, from);
  if (!found) return {};
  const { pid, started, terminal } = found;
  const headless = found.args().some((arg) => adapter.headless.test(arg));
  const attended = headless ? false : terminal ? true : undefined;
  // An agent beneath `run` is that run's own, even when another agent has started the run.
  const supervisor = readSupervision(env)?.pid;
  const above = ancestorsOf(found).map((each) => each.pid);
  const ancestors = supervisor && above.includes(supervisor) ? above.slice(0, above.indexOf(supervisor)) : above;
  const process = { pid, started, terminal, view: processView() };
  return { process, attended, startedAt: processes.startedAt(found), ancestors };
}
