import {
  type Declaration,
  declarationSchema,
  parseInput,
  type ReportAnswer,
  STATUS_TOOL,
  STATUSES,
  UserError,
} from "@agentbeacon/contract";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import manifest from "../../../package.json" with { type: "json" };

const INSTRUCTIONS =
  `The person may be away. Call ${STATUS_TOOL} when you cannot go on without them, when you finish or fail, ` +
  "and before you wait on something outside. Never for routine steps. " +
  "Ending on a question that blocks the work is needs_attention; finished work with an offer is completed.";

const text = (description?: string): object => ({ type: "string", ...(description && { description }) });

/** Written out rather than generated: every word of it is in the model's context on every turn. */
export const TOOL: Tool = {
  name: STATUS_TOOL,
  description:
    "Tell the person your status, on their desk and phone. " +
    "needs_attention: you cannot go on without them. completed: done and checked. failed: you could not finish. " +
    "waiting: on a deploy, CI or the like; they are alerted if the deadline passes. working: you began or resumed.",
  inputSchema: {
    type: "object",
    properties: {
      status: { type: "string", enum: [...STATUSES] },
      message: text("One or two sentences: the question, the result or the reason."),
      task: text("A few words."),
      project: text(),
      wait: {
        type: "object",
        description: "With waiting.",
        properties: {
          id: text("A named wait stays open until listed in resolves."),
          deadline: text("Such as 20m."),
          next: text("What to do afterwards."),
          onDeadline: { type: "string", enum: ["needs_attention", "failed"] },
        },
      },
      resolves: { type: "array", items: text(), description: "Ids of waits that are over." },
      agent: text(),
      sessionId: text("The same in all your calls."),
      subagent: text("Your id, only if you are a subagent."),
    },
    required: ["status"],
  },
  // Codex asks the person before calling a tool that lacks these.
  annotations: { destructiveHint: false, openWorldHint: false },
  // Claude Code otherwise hides it behind tool search.
  _meta: { "anthropic/alwaysLoad": true },
};

export type Declare = (declaration: Declaration) => Promise<ReportAnswer | { queued: string }>;
export type Defaults = Pick<Declaration, "agent" | "sessionId" | "project" | "branch">;

function resultOf(answer: Awaited<ReturnType<Declare>>): CallToolResult {
  if ("queued" in answer) return { content: [{ type: "text", text: answer.queued }] };
  const { session, wait, note } = answer;
  // The whole session would cost the model tokens for nothing.
  const brief = { session: { key: session.key, status: session.status }, wait, note };
  return { content: [{ type: "text", text: JSON.stringify(brief) }] };
}

/** Building one takes milliseconds, and a stateless endpoint makes a server for every request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** An MCP server with the one tool. A UserError goes back to the model, which can correct its call. */
export function statusServer(declare: Declare, defaults: Defaults = {}): Server {
  const server = new Server(
    { name: "agentbeacon", version: manifest.version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, jsonSchemaValidator },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [TOOL] }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }): Promise<CallToolResult> => {
    if (params.name !== STATUS_TOOL)
      throw new McpError(ErrorCode.InvalidParams, `The only tool here is ${STATUS_TOOL}.`);
    try {
      const given = parseInput(declarationSchema, params.arguments ?? {});
      // Codex names its session here, as its hooks do, and knows better than its model. A subagent has its own thread.
      const { sessionId: named, threadId } = params._meta ?? {};
      const declaration = parseInput(declarationSchema, {
        ...given,
        agent: given.agent ?? defaults.agent,
        sessionId: named ?? given.sessionId ?? defaults.sessionId,
        subagent: named && threadId && threadId !== named ? threadId : given.subagent,
        project: given.project ?? defaults.project,
        branch: given.branch ?? defaults.branch,
      });
      return resultOf(await declare(declaration));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { isError: true, content: [{ type: "text", text: `Not reported. ${error.message}` }] };
    }
  });
  return server;
}
