// The four streaming APIs that the agents speak, each reduced to: read a conversation, write one reply.

export interface Turn {
  from: "person" | "tool" | "model";
  text: string;
}

export interface Tool {
  name: string;
  /** Codex groups an MCP server's tools under one. */
  namespace?: string;
}

export interface Call extends Tool {
  id: string;
  input: object | string;
}

export interface Reply {
  id: string;
  text?: string;
  calls: Call[];
}

export interface ModelApi {
  route: RegExp;
  turns(body): Turn[];
  tools(body): Tool[];
  /** Server-sent events. */
  stream(reply: Reply): (object | string)[];
}

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : content);

const messages: ModelApi = {
  route: /\/v1\/messages(\?|$)/,
  turns: (body) =>
    body.messages.flatMap(({ role, content }) =>
      partsOf(content).map((part) =>
        part.type === "tool_result"
          ? { from: "tool", text: textOf(part.content) }
          : { from: role === "assistant" ? "model" : "person", text: part.text ?? "" },
      ),
    ),
  tools: (body) => body.tools ?? [],
  stream({ id, text, calls }) {
    const usage = { input_tokens: 10, output_tokens: 5 };
    const blocks = calls.map(({ id, name, input }): object[] => [
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]);
    if (text !== undefined) {
      blocks.unshift([
        { type: "text", text: "" },
        { type: "text_delta", text },
      ]);
    }
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage } },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const responses: ModelApi = {
  route: /\/v1\/responses$/,
  turns: (body) =>
    body.input.map((item) =>
      item.type?.endsWith("_output")
        ? { from: "tool", text: textOf(item.output) }
        : { from: ["user", "developer"].includes(item.role) ? "person" : "model", text: textOf(item.content) },
    ),
  tools: (body) =>
    (body.tools ?? []).flatMap((tool) =>
      tool.type === "namespace"
        ? tool.tools.map(({ name }) => ({ name, namespace: tool.name }))
        : [{ name: tool.name ?? tool.type }],
    ),
  stream({ id, text, calls }) {
    const items: object[] = calls.map(({ id, name, namespace, input }) => ({
      call_id: id,
      name,
      namespace,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    }));
    if (text !== undefined) {
      items.unshift({ type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] });
    }
    const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
    return [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

const chatCompletions: ModelApi = {
  route: /\/v1\/chat\/completions$/,
  turns: (body) =>
    body.messages.map(({ role, content }) => ({
      from: { user: "person", tool: "tool" }[role] ?? "model",
      text: textOf(content),
    })),
  tools: (body) => (body.tools ?? []).map((tool) => tool.function ?? tool.custom),
  stream({ id, text, calls }) {
    const chunk = { id, object: "chat.completion.chunk", created: 0, model: "mock" };
    const tool_calls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const delta = { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
    return [
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      {
        ...chunk,
        choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
        usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
      },
      "[DONE]",
    ];
  },
};

const generateContent: ModelApi = {
  route: /:streamGenerateContent/,
  turns: (body) =>
    body.contents.flatMap(({ role, parts }) =>
      parts.map((part) =>
        part.functionResponse
          ? { from: "tool", text: JSON.stringify(part.functionResponse.response) }
          : { from: role === "model" ? "model" : "person", text: part.text ?? "" },
      ),
    ),
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []),
  stream({ text, calls }) {
    const parts: object[] = calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
    if (text !== undefined) parts.unshift({ text });
    return [
      {
        candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
      },
    ];
  },
};

export const MODEL_APIS = [messages, responses, chatCompletions, generateContent];
