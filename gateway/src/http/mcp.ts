import { type Agent, type Declaration, type ReportAnswer, UserError } from "@agentbeacon/contract";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Context } from "hono";
import { statusServer } from "#status-tool";
import type { AppEnv, Services } from "./request.ts";

/** A stateless call carries no client name, only a User-Agent. */
const USER_AGENTS: readonly [RegExp, Agent][] = [
  [/^claude-(code|cli)/i, "claude-code"],
  [/^codex/i, "codex"],
  [/^gemini/i, "gemini"],
  [/^opencode/i, "opencode"],
  [/^(github-)?copilot/i, "copilot"],
  [/^cursor/i, "cursor"],
  [/^kiro/i, "kiro"],
];

/** One request, answered by a server that lives only for it. */
export async function answerMcp(c: Context<AppEnv>, body: unknown, { engine, log }: Services): Promise<Response> {
  const declare = (declaration: Declaration): Promise<ReportAnswer> =>
    engine.report(c.var.caller.name, declaration).catch((err: unknown) => {
      if (!(err instanceof UserError)) log.error({ err }, "a call of the status tool failed");
      throw err;
    });
  const agent = USER_AGENTS.find(([pattern]) => pattern.test(c.req.header("user-agent") ?? ""))?.[1];
  const server = statusServer(declare, { agent });
  // The caller has been answered with the fault. Claude Code causes one at every start, by probing for a newer protocol.
  server.onerror = (err) => log.debug({ err }, "refused an MCP request");
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(c.req.raw, { parsedBody: body });
  } finally {
    await server.close();
  }
}
