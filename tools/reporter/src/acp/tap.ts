import { DEFAULT_SESSION_ID } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { type Fields, list } from "../agents/payload.ts";
import { projectOf } from "../os/project.ts";
import { agentOf } from "../run/agent-name.ts";
import { leave, startChild } from "../run/child.ts";
import { type LineReader, readLines } from "../run/lines.ts";
import { Output } from "../run/output.ts";
import { Supervisor } from "../run/supervisor.ts";
import { Conversation } from "./conversation.ts";

export interface TapPlan {
  command: string[];
  agent?: string;
  attended?: boolean;
}

/** Stands between a client and an agent, and ends this process as the agent ends. */
export async function tap({ command, agent = agentOf(command), attended }: TapPlan): Promise<never> {
  const supervisor = new Supervisor();
  const conversation = new Conversation({
    agent,
    attended,
    now: Date.now,
    projectOf,
    observe(observation) {
      const { kind, sessionId } = observation;
      if (kind === "prompt") supervisor.announce({ agent, sessionId, tapped: conversation.sessionIds() });
      // If the tap itself is killed, the courier reports that as the agent's death.
      supervisor.report([{ observation, leads: { process: supervisor.id } }]);
    },
  });
  const messages = (take: (message: Fields) => void): LineReader =>
    readLines(
      (line) => supervisor.guarded(() => list([parseWhole(line)].flat()).forEach(take)),
      (problem) => supervisor.log(problem),
    );

  supervisor.start({ agent, sessionId: DEFAULT_SESSION_ID, tapped: [] });
  const output = new Output(messages((message) => conversation.fromAgent(message)));
  const child = startChild({ command, runFile: supervisor.file, stdin: "pipe", output });
  const input = child.process?.stdin;
  if (input) {
    // Each message is seen before it is passed on, so that its observation comes before any that it causes.
    process.stdin.on("data", messages((message) => conversation.fromClient(message)).write).pipe(input);
    process.stdin.on("error", () => input.end());
    input.on("error", (error) => supervisor.log(`the agent takes no more input: ${error.message}`));
  }

  const exit = await child.exit;
  const asked = process.stdin.readableEnded || child.signals.signalled;
  await output.drain();
  conversation.end(!asked);
  supervisor.end();
  await supervisor.sent();
  child.signals.stop();
  return leave(exit.code, exit, output, exit.fault);
}
