import { homeFolder } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { serveStatusTool } from "#reporter";

export default function mcp(command: Command): void {
  command
    .option("--agent <agent>", "the agent that calls the tool")
    .option("--home <folder>", "the home folder, for agents that pass on no environment")
    .action(({ agent, home }: { agent?: string; home?: string }) =>
      serveStatusTool(homeFolder(home ? { AGENTBEACON_HOME: home } : process.env), agent),
    );
}
