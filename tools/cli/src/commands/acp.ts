import type { Command } from "commander";
import { tap } from "#reporter";

export default function acp(command: Command): void {
  command
    .usage("[options] -- <agent...>")
    .argument("<agent...>", "the command that starts the agent, such as: kiro-cli acp")
    .option("--agent <agent>", "its name on the board (default: from the command)")
    .option("--attended", "a person sits at the client (default: for known editors)")
    .option("--no-attended", "nobody sits at the client")
    .passThroughOptions()
    .action((words: string[], options: { agent?: string; attended?: boolean }) =>
      tap({ command: words, agent: options.agent?.trim() || undefined, attended: options.attended }),
    );
}
