import { declarationSchema, parseInput, timeUntilDeadline, UserError } from "@agentbeacon/contract";
import { type Command, Option } from "commander";
import { agentOf, EXIT, supervise, whyRunCannotAsk } from "#reporter";
import { durationOption } from "../duration-option.ts";

interface Options {
  task?: string;
  deadline?: string;
  onDeadline: "alert" | "stop";
  grace: string;
  requireVerdict?: boolean;
  ask?: boolean;
  agent?: string;
  session?: string;
  result?: string;
}

/** Well within the time after which the gateway takes a silent supervisor for gone. */
const LONGEST_GRACE_MS = 60_000;

const EXIT_CODES = `
Exit codes:
  the command's own, if that is not 0. Otherwise:
  0    completed
  ${EXIT.errorResult}   an error result, or it declared failed
  ${EXIT.abandonedWait}   it ended while background work was open
  ${EXIT.noVerdict}   no verdict
  ${EXIT.needsAttention}   it needs you: a refused permission, or a question
  ${EXIT.stillWaiting}   a declared wait is still open
  ${EXIT.deadline}  stopped at the deadline, or a wait passed its own`;

async function start(command: string[], { task, deadline, onDeadline, grace, ...options }: Options): Promise<never> {
  const stops = onDeadline === "stop";
  if (stops && deadline === undefined) throw new UserError("--on-deadline stop needs a --deadline, such as 2h.");
  const obstacle = options.ask && (await whyRunCannotAsk(process.env, agentOf(command)));
  if (obstacle) throw new UserError(`--ask: ${obstacle}`);
  const names = declarationSchema.pick({ agent: true, sessionId: true });
  return supervise({
    command,
    ...parseInput(names, { agent: options.agent, sessionId: options.session }),
    task: task?.trim() || undefined,
    deadlineMs: deadline === undefined ? undefined : timeUntilDeadline(deadline, Date.now(), "--deadline"),
    graceMs: stops ? durationOption("--grace", grace, LONGEST_GRACE_MS) : undefined,
    resultFile: options.result,
    ask: options.ask,
    requireVerdict: options.requireVerdict ?? false,
  });
}

export default function run(command: Command): void {
  command
    .usage("[options] -- <command...>")
    .argument("<command...>", "an agent or any other command, with its arguments")
    .option("--task <text>", "what the board calls it (default: the agent's prompt)")
    .option("--deadline <time>", "a duration or an ISO time (default: the gateway's RUN_DEADLINE)")
    .addOption(
      new Option("--on-deadline <action>", "tell you and let it go on, or end it")
        .choices(["alert", "stop"])
        .default("alert"),
    )
    .option("--grace <duration>", "with stop: the time between SIGTERM and SIGKILL", "10s")
    .option("--require-verdict", "fail unless it declares a result, by the status tool or `agentbeacon report`")
    .option("--ask", "a permission waits for your answer until --deadline, or for 2h, and is not refused at once")
    .option("--agent <agent>", "its name on the board (default: from the command)")
    .option("--session <id>", "the last part of its key (default: a new one)")
    .option("--result <file>", "write the exit code and the session there as JSON, which tells of a usage limit")
    .addHelpText("after", EXIT_CODES)
    .passThroughOptions()
    .action(start);
}
