import { AGENTS, type Agent, messageOf, UserError } from "@agentbeacon/contract";
import { readInstalled } from "../install/installed.ts";
import { whyHooksFail } from "../install/launcher.ts";
import { agentOf } from "./agent-name.ts";

/** Why a run's result may be wrong. */
export interface Doubt {
  /** For the alert, so it holds no path. */
  caveat: string;
  /** For standard error. */
  remedy: string;
  /** Something was certainly missed, so the run cannot count as a success. */
  isCertain: boolean;
}

export interface Hearing {
  command: readonly string[];
  /** The run's name for its agent. */
  agent: string;
  home: string;
  /** Whether any hook was heard. */
  hooked: boolean;
  /** A hook or another process under the run has flagged that it could not record an observation. */
  missed: boolean;
  /** The run itself could not write. */
  unwritable: boolean;
}

/** The agents that a command is known to start, also from within `sh -c`. */
function agentsIn({ command, agent }: Hearing): Agent[] {
  const scripts = command.filter((_, index) => /^-\w*c$/.test(command[index - 1] ?? ""));
  const steps = scripts.flatMap((script) => script.split(/&&|[;|\n]/)).map((step) => step.trim().split(/\s+/));
  const named = [agent, ...[command, ...steps].map(agentOf)];
  return AGENTS.filter((each) => named.includes(each));
}

function doubtAboutHooks(hearing: Hearing): Doubt | undefined {
  const started = agentsIn(hearing);
  const installed = Object.values(readInstalled(hearing.home));
  const broken = AGENTS.flatMap((agent) => {
    const record = installed.find((each) => each.agent === agent);
    const why = record && whyHooksFail(record, hearing.home, process.env);
    return why ? { agent, remedy: `${why} Run \`agentbeacon connect\`.` } : [];
  });
  const own = broken.find(({ agent }) => started.includes(agent));
  if (own) {
    return {
      caveat: `The hooks of ${own.agent} cannot start, so it was not heard.`,
      remedy: own.remedy,
      isCertain: true,
    };
  }
  const silent = installed.find(({ agent }) => started.includes(agent));
  if (silent) {
    const caveat = `The hooks of ${silent.agent} never spoke, so a failure or a question may have gone unheard.`;
    return { caveat, remedy: "Run `agentbeacon doctor`.", isCertain: false };
  }
  // A script may have started any agent.
  const [other] = started.length === 0 ? broken : [];
  const caveat = `If this ran ${other?.agent}, that was not heard: its hooks cannot start.`;
  return other && { caveat, remedy: other.remedy, isCertain: false };
}

/** Whether the run may have missed what its agent said. */
export function doubtAbout(hearing: Hearing): Doubt | undefined {
  const { home, hooked, missed, unwritable } = hearing;
  if (missed || (unwritable && agentsIn(hearing).length > 0)) {
    const caveat = "The agent could not be heard, because AgentBeacon's folder could not be written.";
    return { caveat, remedy: `Free some space in ${home}, and check that it is yours to write.`, isCertain: true };
  }
  try {
    return hooked ? undefined : doubtAboutHooks(hearing);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { caveat: "It is not known whether the agent's hooks work.", remedy: messageOf(error), isCertain: false };
  }
}
