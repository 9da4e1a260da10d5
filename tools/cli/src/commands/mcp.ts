import { oneLine } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Command } from "commander";
import { declare, keepCouriersAlive, log, runFileAbove, sessionOfCaller, spoolOfSession, thisSite } from "#reporter";
import { statusServer } from "#status-tool";

/** By the name that each agent gives its MCP client. */
const CLIENTS: Readonly<Record<string, string>> = {
  "claude-code": "claude-code",
  "codex-mcp-client": "codex",
  "gemini-cli-mcp-client": "gemini",
  opencode: "opencode",
  "copilot-cli": "copilot",
};

export default function mcp(command: Command): void {
  command
    .option("--agent <agent>", "the agent that calls the tool")
    .option("--home <folder>", "the home folder, for agents that pass on no environment")
    .action(async (options: { agent?: string; home?: string }) => {
      const site = thisSite(homeFolder(options.home ? { AGENTBEACON_HOME: options.home } : process.env));
      const env = { AGENTBEACON_RUN: runFileAbove(site.home, process.ppid), ...process.env };
      const server = statusServer(async (given) => {
        const agent = options.agent ?? given.agent ?? CLIENTS[server.getClientVersion()?.name ?? ""];
        const sessionId = sessionOfCaller(site.home, { ...given, agent });
        const declaration = { ...given, agent, sessionId };
        const answer = await declare(site, declaration, { env, spoolFolder: spoolOfSession(site.home, declaration) });
        if (!("queued" in answer)) return answer;
        const handle = given.status === "waiting" ? " There is no handle for this wait." : "";
        const cause = oneLine(answer.queued.split("\n")[0] ?? "");
        return {
          queued: `Only queued: ${cause} It will be sent when the gateway answers, so do not repeat it.${handle}`,
        };
      });
      server.onerror = (error) => log(site.home, "mcp", error);
      keepCouriersAlive(site);
      await server.connect(new StdioServerTransport());
    });
}
