import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { MODEL_APIS, type Reply, type Tool, type Turn } from "./model-apis.ts";

/** `tool` is the end of the tool's name, since each agent prefixes an MCP server's tools in its own way. */
export interface ToolUse {
  tool: string;
  /** A text is for a free-form tool, which only Codex has. */
  input: object | string;
}

/** A call of AgentBeacon's status tool. */
export const declares = (input: object): ToolUse => ({ tool: STATUS_TOOL, input });

/** A text ends the turn. A function may take its time, to hold the agent at that point. */
export type Answer = string | ToolUse | ToolUse[];
export type Step = Answer | ((request: ModelRequest) => Answer | Promise<Answer>);

/** A step at which the model thinks until `release` gives its answer. */
export function thinking() {
  let release: (answer: Answer) => void;
  const answer = new Promise<Answer>((resolve) => {
    release = resolve;
  });
  return { step: () => answer, release };
}

export interface ModelRequest {
  turns: Turn[];
  tools: Tool[];
  body: unknown;
}

export type Model = Awaited<ReturnType<typeof startModel>>;

/** The step that a conversation has reached: its latest known prompt, then one step for each round of tool results. */
function stepOf(scripts: Map<string, Step[]>, { turns, tools }: ModelRequest, titles: Map<string, string>): Step {
  // Titles and summaries are asked for without tools.
  if (tools.length === 0) return [...titles].find(([prompt]) => turns.at(-1)?.text.includes(prompt))?.[1] ?? "Checkout";
  let rounds = 0;
  let answered = false;
  for (const { from, text } of turns.toReversed()) {
    if (from === "tool") answered = true;
    if (from === "model" && answered) [rounds, answered] = [rounds + 1, false];
    const steps = from === "person" && [...scripts].find(([prompt]) => text.includes(prompt))?.[1];
    if (steps) return steps[rounds] ?? "Done.";
  }
  return "Done.";
}

function replyOf(answer: Answer, tools: Tool[]): Reply {
  const id = randomUUID().replaceAll("-", "");
  if (typeof answer === "string") return { id, text: answer, calls: [] };
  const calls = [answer].flat().map(({ tool, input }, index) => {
    const offered = tools.find(({ name }) => name === tool) ?? tools.find(({ name }) => name.endsWith(tool));
    if (!offered) throw new Error(`The agent offers no tool ${tool}, only: ${tools.map(({ name }) => name).join(" ")}`);
    return { id: `call_${index}${id}`, name: offered.name, namespace: offered.namespace, input };
  });
  return { id, calls };
}

/** A scripted model on 127.0.0.1, for all five agents. */
export async function startModel() {
  const scripts = new Map<string, Step[]>();
  const titles = new Map<string, string>();
  const requests: ModelRequest[] = [];
  const server = createServer(async (request, response) => {
    const api = MODEL_APIS.find(({ route }) => route.test(request.url));
    if (!api) return response.writeHead(404).end();
    try {
      const body = await json(request);
      const asked = { turns: api.turns(body), tools: api.tools(body), body };
      requests.push(asked);
      const step = stepOf(scripts, asked, titles);
      const events = api.stream(replyOf(typeof step === "function" ? await step(asked) : step, asked.tools));
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of events) {
        if (event.type) response.write(`event: ${event.type}\n`);
        response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
      }
      response.end();
    } catch (error) {
      // The agent shows this as its API error, and a 400 is not retried.
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { type: "invalid_request_error", message: String(error) } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** What the model does, step by step, after a prompt that holds this text. */
    script(prompt: string, ...steps: Step[]) {
      scripts.set(prompt, steps);
    },
    /** The title that the model gives a conversation with this prompt, in the form that Claude Code and Codex ask for. */
    title(prompt: string, title: string) {
      titles.set(prompt, JSON.stringify({ title }));
    },
    /** What the tools have answered, in the latest conversation that used one. */
    toolResults: () =>
      requests
        .map(({ turns }) => turns.flatMap(({ from, text }) => (from === "tool" ? [text] : [])))
        .findLast((results) => results.length > 0) ?? [],
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
