import { AGENTS, type Agent, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { ADAPTERS, actualAgent } from "../agents/adapters.ts";
import type { Fields } from "../agents/payload.ts";
import { planAsk } from "../answering/hook-ask.ts";
import { waitForAnswer } from "../answering/waiting-hook.ts";
import type { InstallPaths } from "../install-paths.ts";
import { settingsOrCautious } from "../settings.ts";
import { noteHook } from "../spool/state.ts";
import { submitForHook } from "../spool/submit.ts";
import { findAgentProcess } from "./agent-process.ts";
import { fileMemory, type HookMemory, toolCallsOf } from "./memory.ts";
import { readHook } from "./read-hook.ts";

/** One run of an agent's hook command. */
export interface CommandHook {
  paths: InstallPaths;
  /** The agent and the event, as the command line names them. */
  named?: string;
  event?: string;
  payload: Fields;
  at: number;
  env: Environment;
  /** A process that the agent started for the hook, or the agent itself. */
  pid: number;
  /** Only a part of the payload could be read. */
  isSalvaged?: boolean;
  warn(problem: unknown): void;
}

export interface TakenHook {
  /** What the agent must be given on standard output. */
  output?: string;
  /** Spools what the hook said. */
  submit(): void;
  /** Holds the hook's dialog open for an answer from elsewhere, if it can be answered. Call it after `submit`. */
  wait(): Promise<void>;
}

/** Reads a hook, in its own process or in the courier's. */
export function takeHook(hook: CommandHook): TakenHook {
  const { paths, named, event, payload, at, env, pid, warn } = hook;
  const { home } = paths;
  if (!AGENTS.includes(named as Agent)) throw new UserError(`the agent must be one of ${AGENTS.join(", ")}.`);
  if (!(event || payload.hook_event_name || payload.hookName || payload.type)) {
    throw new UserError("the payload names no event. Give its name after the agent's.");
  }
  const agent = actualAgent(named as Agent, payload, env);
  const adapter = ADAPTERS[agent];
  const memoryOf = (name: string): HookMemory => fileMemory(home, `${agent} ${name}`, warn);
  const { submissions, statusCall } = readHook({
    agent,
    adapter,
    event,
    payload,
    at,
    env,
    warn,
    memoryOf,
    findAgentProcess: () => findAgentProcess(adapter, env, pid),
    callsOf: (each) => toolCallsOf(home, each, warn),
    settings: () => settingsOrCautious(home, env),
  });
  let asking: ReturnType<typeof planAsk>;
  try {
    if (agent === named && !hook.isSalvaged) asking = planAsk({ home, adapter, payload, env, submissions, memoryOf });
  } catch (error) {
    // The dialog is reported all the same.
    warn(error);
  }
  return {
    wait: async () => asking && waitForAnswer({ ...asking, paths, env, warn }),
    output: statusCall && adapter.rewrite && agent === named ? JSON.stringify(adapter.rewrite(statusCall)) : undefined,
    submit() {
      submitForHook(paths, submissions, env);
      noteHook(home, agent, { launched: env.AGENTBEACON_LAUNCHED === "1" });
    },
  };
}
