import { AGENTS, type Agent, type Declaration, type ReportAnswer, UserError } from "@agentbeacon/contract";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Context } from "hono";
import { statusServer } from "#status-tool";
import type { AppEnv, Services } from "./request.ts";

/** A stateless call carries no client name. Its User-Agent begins with the agent's name, or with one of two aliases. */
function agentOf(userAgent = ""): Agent | undefined {
  const name = userAgent
    .toLowerCase()
    .replace(/^claude-cli/, "claude-code")
    .replace(/^github-copilot/, "copilot");
  return AGENTS.find((agent) => name.startsWith(agent));
}

/** One request, answered by a server that lives only for it. */
export async function answerMcp(c: Context<AppEnv>, body: unknown, { engine, log }: Services): Promise<Response> {
  const declare = (declaration: Declaration): Promise<ReportAnswer> =>
    engine.report(c.var.caller.name, declaration).catch((err: unknown) => {
      if (!(err instanceof UserError)) log.error({ err }, "a call of the status tool failed");
      throw err;
    });
  const agent = agentOf(c.req.header("user-agent"));
  const server = statusServer(declare, { agent });
  // Log only at debug level: the caller has already been sent the error, and Claude Code causes one at every start by
  // probing for a newer protocol.
  server.onerror = (err) => log.debug({ err }, "refused an MCP request");
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(c.req.raw, { parsedBody: body });
  } finally {
    await server.close();
  }
}
