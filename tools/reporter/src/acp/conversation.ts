import type { Observation } from "@agentbeacon/contract";
import type { ObservationDraft } from "../agents/adapter.ts";
import { type Fields, fields, list, text } from "../agents/payload.ts";
import { promptDraft, questionsOf, subjectOf, toolOf } from "../agents/tools.ts";
import type { Project } from "../os/project.ts";

/** By the name in `initialize`. Any other client may be an orchestrator with nobody at it. */
const EDITORS = /\b(?:zed|jetbrains|intellij|n?vim|neovim|codecompanion|avante|emacs|agent-shell|vs-?code|xcode)\b/i;

const STOPPED_SHORT: Readonly<Record<string, string>> = {
  max_tokens: "It reached the model's token limit.",
  max_turn_requests: "It reached the limit of model requests in one turn.",
  refusal: "The model refused to go on.",
  cancelled: "It cancelled its turn, unasked.",
};

/** Streamed text shows that the agent is alive. It is reported at most once in this time. */
const KEEP_ALIVE_MS = 60_000;

/** How much of a message is kept: of a longer one, its start and its end. This is far more than is ever sent. */
const SAID_CHARS = 40_000;

interface Turn {
  /** The agent's last message, or as much of it as has come. */
  said: string;
  /** The next words begin another message. */
  saidIsOver: boolean;
  messageId?: unknown;
  cancelled: boolean;
  justRefused: boolean;
  signOfLifeAt: number;
  /** What is known of the open tool calls: a dialog may give no more than an id. */
  calls: Map<unknown, Fields>;
}

interface Thread {
  sessionId: string;
  project?: Project;
  turn?: Turn;
  shown: boolean;
}

export interface ConversationParts {
  agent: string;
  /** Absent, the client's name decides. */
  attended?: boolean;
  now(): number;
  projectOf(cwd: string): Project;
  observe(observation: Observation): void;
}

/** What to do with the answer to a request, by the request's id. */
type Awaiting = Map<unknown, (answer: Fields) => void>;

const wordsOf = (content: unknown): string =>
  list([content].flat())
    .map((block) => text(block.text) ?? "")
    .join("");

function errorText(error: unknown): string | undefined {
  const { message, data } = fields(error);
  const detail = text(data, fields(data).message, fields(data).details);
  return [...new Set([text(message), detail])].filter(Boolean).join(": ") || undefined;
}

function askedText(params: Fields, call: Fields): string | undefined {
  const title = text(params.title, call.title, call.kind);
  const subject = text(fields(params.subject).command, subjectOf(toolOf(title, call.rawInput)));
  return title && subject && !title.includes(subject) ? `${title}: ${subject}` : (title ?? subject);
}

/** Follows the Agent Client Protocol, versions 1 and 2, and tells what it sees as observations. */
export class Conversation {
  readonly #parts: ConversationParts;
  /** The one that was prompted last comes last. */
  readonly #threads = new Map<string, Thread>();
  readonly #clientAwaits: Awaiting = new Map();
  readonly #agentAwaits: Awaiting = new Map();
  #attended?: boolean;

  constructor(parts: ConversationParts) {
    this.#parts = parts;
    this.#attended = parts.attended;
  }

  /** The sessions that are on the board, the one that was prompted last at the end. */
  sessionIds(): string[] {
    return [...this.#threads.values()].filter(({ shown }) => shown).map(({ sessionId }) => sessionId);
  }

  fromClient(message: Fields): void {
    const { id, method } = message;
    const params = fields(message.params);
    const sessionId = text(params.sessionId);
    const thread = this.#threads.get(sessionId ?? "");
    switch (method) {
      case undefined:
        this.#answer(this.#agentAwaits, message);
        break;
      case "initialize":
        this.#attended ??= EDITORS.test(text(fields(params.clientInfo ?? params.info).name) ?? "");
        break;
      case "session/new":
      case "session/load":
      case "session/resume":
      case "session/fork":
        this.#clientAwaits.set(id, ({ result }) => {
          const [opened, cwd] = [text(fields(result).sessionId, sessionId), text(params.cwd)];
          if (opened && cwd) this.#thread(opened).project = this.#parts.projectOf(cwd);
        });
        break;
      case "session/prompt":
        if (sessionId) this.#prompt(this.#thread(sessionId), id, params);
        break;
      case "session/cancel":
        if (thread?.turn) thread.turn.cancelled = true;
        break;
      case "session/close":
      case "session/delete":
        if (thread) this.#close(thread, false);
    }
  }

  fromAgent(message: Fields): void {
    const { id, method } = message;
    const params = fields(message.params);
    switch (method) {
      case undefined:
        this.#answer(this.#clientAwaits, message);
        break;
      case "session/update": {
        const thread = this.#threads.get(text(params.sessionId) ?? "");
        if (thread) this.#update(thread, fields(params.update));
        break;
      }
      case "session/request_permission":
        this.#ask(id, params, "permission");
        break;
      case "elicitation/create":
        this.#ask(id, params, "question");
        break;
      case "cursor/ask_question":
        this.#ask(id, { ...params, message: questionsOf(params) }, "question");
        break;
      case "cursor/create_plan":
        this.#ask(
          id,
          { ...params, message: `Approve the plan?\n${text(params.plan, params.overview) ?? ""}` },
          "question",
        );
        break;
      case "$/cancel_request":
        this.#answer(this.#agentAwaits, { id: params.requestId });
    }
  }

  /** The agent's process is over. With `died`, the client did not ask for that. */
  end(died: boolean): void {
    for (const thread of this.#threads.values()) this.#close(thread, died);
  }

  #thread(sessionId: string): Thread {
    const thread = this.#threads.get(sessionId) ?? { sessionId, shown: false };
    this.#threads.set(sessionId, thread);
    return thread;
  }

  #tell(thread: Thread, draft: ObservationDraft): void {
    const { agent, now, observe } = this.#parts;
    const { sessionId, project } = thread;
    thread.shown = true;
    observe({ ...draft, ...project, at: now(), agent, sessionId, attended: this.#attended } as Observation);
  }

  #answer(awaited: Awaiting, answer: Fields): void {
    const take = awaited.get(answer.id);
    awaited.delete(answer.id);
    take?.(answer);
  }

  #close(thread: Thread, died: boolean): void {
    if (thread.shown) this.#tell(thread, { kind: "ended", died, byPerson: (this.#attended && !died) || undefined });
    thread.turn = undefined;
    this.#threads.delete(thread.sessionId);
  }

  #beginTurn(thread: Thread, draft: ObservationDraft): Turn {
    this.#threads.delete(thread.sessionId);
    this.#threads.set(thread.sessionId, thread);
    const signOfLifeAt = this.#parts.now();
    thread.turn = { said: "", saidIsOver: false, cancelled: false, justRefused: false, signOfLifeAt, calls: new Map() };
    this.#tell(thread, draft);
    return thread.turn;
  }

  #prompt(thread: Thread, id: unknown, { prompt }: Fields): void {
    const turn = this.#beginTurn(thread, promptDraft(text(...list(prompt).map((block) => block.text))));
    this.#clientAwaits.set(id, ({ result, error }) => {
      // In version 2 the answer is only a receipt. And a later prompt may have overtaken this one.
      const { stopReason } = fields(result);
      if (thread.turn === turn && (error || stopReason)) this.#endTurn(thread, turn, text(stopReason), error);
    });
  }

  #endTurn(thread: Thread, turn: Turn, stopReason: string | undefined, error: unknown): void {
    thread.turn = undefined;
    const said = turn.said.trim() || undefined;
    const gaveUpAtRefusal = stopReason === "cancelled" && turn.justRefused;
    if (turn.cancelled) {
      this.#tell(thread, { kind: "interrupted" });
    } else if (!error && (!stopReason || stopReason === "end_turn" || gaveUpAtRefusal)) {
      this.#tell(thread, { kind: "turn_ended", message: said });
    } else {
      const why = errorText(error) ?? STOPPED_SHORT[stopReason ?? ""] ?? `It stopped: ${stopReason ?? "error"}.`;
      this.#tell(thread, { kind: "turn_failed", message: why });
    }
  }

  #update(thread: Thread, update: Fields): void {
    const { sessionUpdate: kind, state } = update;
    const { turn } = thread;
    if (!turn) {
      // Anything else between turns is a loaded session's history.
      if (kind === "state_update" && state === "running") this.#beginTurn(thread, { kind: "prompt", automatic: true });
    } else if (kind === "state_update") {
      if (state === "idle") this.#endTurn(thread, turn, text(update.stopReason), update.error);
    } else if (kind === "tool_call" || kind === "tool_call_update") {
      this.#followCall(thread, turn, update);
    } else if (kind === "agent_message_chunk" || kind === "agent_message") {
      const anew = kind === "agent_message" || turn.saidIsOver || turn.messageId !== update.messageId;
      const said = (anew ? "" : turn.said) + wordsOf(update.content);
      turn.said = said.length > 2 * SAID_CHARS ? said.slice(0, SAID_CHARS) + said.slice(-SAID_CHARS / 2) : said;
      [turn.saidIsOver, turn.messageId] = [false, update.messageId];
      this.#keepAlive(thread, turn);
    } else if (kind === "agent_thought_chunk") {
      this.#keepAlive(thread, turn);
    }
  }

  #followCall(thread: Thread, turn: Turn, { toolCallId, title, kind, rawInput, status }: Fields): void {
    const known = turn.calls.get(toolCallId);
    if (status === "completed" || status === "failed") {
      turn.calls.delete(toolCallId);
      if (!turn.justRefused) this.#keepAlive(thread, turn);
      return;
    }
    turn.calls.set(toolCallId, {
      title: title ?? known?.title,
      kind: kind ?? known?.kind,
      rawInput: rawInput ?? known?.rawInput,
    });
    if (known || /beacon.*set_status/i.test(text(title) ?? "")) return;
    [turn.saidIsOver, turn.justRefused, turn.signOfLifeAt] = [true, false, this.#parts.now()];
    this.#tell(thread, { kind: "activity", call: "tool" });
  }

  /**
   * Reports activity as a sign of life. It is marked `finished` so that it undoes no declaration, and has a `call` so
   * that it closes no dialog.
   */
  #keepAlive(thread: Thread, turn: Turn): void {
    const now = this.#parts.now();
    if (!turn.justRefused && now - turn.signOfLifeAt < KEEP_ALIVE_MS) return;
    [turn.justRefused, turn.signOfLifeAt] = [false, now];
    this.#tell(thread, { kind: "activity", call: "words", finished: true });
  }

  #ask(id: unknown, params: Fields, reason: "permission" | "question"): void {
    const sessionId = text(params.sessionId);
    // A session that the client never opened is a subagent's, and its dialog shows on the turn that is under way.
    const busy = [...this.#threads.values()].findLast(({ turn }) => turn);
    const thread = this.#threads.get(sessionId ?? "") ?? busy ?? (sessionId ? this.#thread(sessionId) : undefined);
    if (!thread) return;
    const { turn } = thread;
    const actor = turn && thread.sessionId === (sessionId ?? thread.sessionId) ? undefined : (sessionId ?? "subagent");
    const given = fields(params.toolCall ?? fields(params.subject).toolCall);
    const known = turn?.calls.get(given.toolCallId);
    const message = reason === "question" ? text(params.message) : askedText(params, { ...known, ...given });
    const call = `request ${JSON.stringify(id)}`;
    this.#tell(thread, { kind: "blocked", reason, message, call, actor });

    this.#agentAwaits.set(id, ({ result, error }) => {
      const { outcome, optionId } = fields(fields(result).outcome);
      const chosen = text(list(params.options).find((option) => option.optionId === optionId)?.kind);
      const refused =
        reason === "permission" && Boolean(error || outcome === "cancelled" || chosen?.startsWith("reject"));
      if (turn && !actor) turn.justRefused = refused;
      if (this.#threads.has(thread.sessionId)) this.#tell(thread, { kind: "unblocked", call, actor, refused });
    });
  }
}
