import { AGENTS, oneLine } from "@agentbeacon/contract";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { statusServer } from "#status-tool";
import { ADAPTERS } from "../agents/adapters.ts";
import { keepCouriersAlive } from "../courier/revive.ts";
import { fileMemory, type HookMemory } from "../hook/memory.ts";
import { isIgnoredSession } from "../hook/read-hook.ts";
import { ownInstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { isIgnoredCommand, NOT_REPORTED } from "../privacy/ignored.ts";
import { readSupervision, runFileAbove } from "../run/supervision.ts";
import { sessionOfCaller, spoolOfSession } from "./caller.ts";
import { declare } from "./declare.ts";

/** Serves the status tool on standard input and output. Its calls go through the spool, in order with the hooks. */
export async function serveStatusTool(home: string, namedAgent: string | undefined): Promise<void> {
  const paths = ownInstallPaths(home);
  const env = { AGENTBEACON_RUN: runFileAbove(home, process.ppid), ...process.env };
  const server = statusServer(async (given) => {
    const client = server.getClientVersion()?.name ?? "";
    const agent: string | undefined =
      namedAgent ?? given.agent ?? AGENTS.find((each) => ADAPTERS[each].mcpClient === client);
    const declaration = { ...given, agent, sessionId: sessionOfCaller(home, { ...given, agent }) };
    const memoryOf = (name: string): HookMemory =>
      fileMemory(home, `${agent} ${name}`, (error) => log(home, "mcp", error));
    const isIgnored = isIgnoredCommand(env) || isIgnoredSession(memoryOf, declaration.sessionId ?? "");
    if (isIgnored && !readSupervision(env)?.ignored) return { queued: NOT_REPORTED };
    const answer = await declare(paths, declaration, { env, spoolFolder: spoolOfSession(home, declaration) });
    if (!("queued" in answer)) return answer;
    if (answer.queued === NOT_REPORTED) return answer;
    const handle = given.status === "waiting" ? " There is no handle for this wait." : "";
    const cause = oneLine(answer.queued.split("\n")[0] ?? "");
    return { queued: `Only queued: ${cause} It will be sent when the gateway answers, so do not repeat it.${handle}` };
  });
  server.onerror = (error) => log(home, "mcp", error);
  keepCouriersAlive(paths);
  await server.connect(new StdioServerTransport());
}
