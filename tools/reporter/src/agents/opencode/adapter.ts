import type { HookMemory } from "../../hook/memory.ts";
import type { Adapter, Hook, ObservationDraft, Reading } from "../adapter.ts";
import { namesDraft } from "../names.ts";
import { type Fields, fields, list, sessionIdOf, text } from "../payload.ts";
import { isStatusTool, promptDraft, questionsOf, toolOf } from "../tools.ts";

// The payloads are the plugin's events, and its callbacks wrapped as `{ type: "hook:NAME", input, output }`.

/** The name of the memory that lists the sessions to end when OpenCode leaves. */
const OPEN_SESSIONS = "open sessions";

/** A memory key, set while a session sleeps on a usage limit. An ordinary retry comes sooner than `LONG_SLEEP_MS`. */
const ASLEEP = "asleep";
const LONG_SLEEP_MS = 120_000;

/**
 * What has happened in a turn so far. `session.idle` follows success, error, denial and compaction alike, so it cannot
 * tell.
 */
interface Turn {
  message?: string;
  error?: string;
  busy?: boolean;
  refused?: boolean;
  /** The open tool proposes a plan, as a question. */
  proposes?: boolean;
}

function dialogDrafts(type: unknown, properties: Fields): ObservationDraft[] {
  const call = text(properties.requestID, properties.id);
  switch (String(type).replace(".v2.", ".")) {
    case "permission.asked": {
      const { command, filepath, description } = fields(properties.metadata);
      const subject = text(command, filepath, [properties.patterns ?? properties.resources].flat().join(", "));
      return [
        {
          kind: "blocked",
          reason: "permission",
          call,
          message: [properties.permission ?? properties.action, subject].filter(Boolean).join(": "),
          explanation: text(description),
        },
      ];
    }
    case "question.asked":
      return [{ kind: "blocked", reason: "question", call, message: questionsOf(properties) }];
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      return [
        { kind: "unblocked", call, refused: properties.reply === "reject" || String(type).endsWith(".rejected") },
      ];
    default:
      return [];
  }
}

/** On a usage limit OpenCode sends no error. It only sleeps until it may retry, which can be hours. */
function limitDrafts({ payload, at }: Hook, own: HookMemory): ObservationDraft[] {
  if (payload.type !== "session.status") return [];
  const { type, message, next } = fields(fields(payload.properties).status);
  if (type === "busy" && own.get(ASLEEP)) {
    own.delete(ASLEEP);
    return [{ kind: "prompt", automatic: true }];
  }
  if (type !== "retry" || !(Number(next) - at > LONG_SLEEP_MS)) return [];
  own.set(ASLEEP, true);
  const when = new Date(Number(next)).toLocaleString("sv").slice(0, -3);
  const said = `${text(message) ?? "It has hit a usage limit."}\nIt tries again at ${when}.`;
  return [{ kind: "turn_failed", message: said, limit: { resetsAt: Number(next), sleeps: true } }];
}

function toolDrafts({ type, input }: Fields): ObservationDraft[] {
  if (type !== "hook:tool.execute.before" && type !== "hook:tool.execute.after") return [];
  const { tool, callID } = fields(input);
  if (isStatusTool(toolOf(tool, {}))) return [];
  return [{ kind: "activity", call: text(callID) ?? "tool", finished: type === "hook:tool.execute.after" }];
}

function turnDrafts(payload: Fields, memory: HookMemory, others: ObservationDraft[]): ObservationDraft[] {
  const turn = memory.get("turn") as Turn | undefined;
  const properties = fields(payload.properties);
  const output = fields(payload.output);
  const close = (draft: ObservationDraft): ObservationDraft[] => {
    memory.delete("turn");
    return turn ? [draft] : [];
  };
  switch (payload.type) {
    case "hook:chat.message": {
      memory.set("turn", {});
      const parts = list(output.parts);
      const typed = parts.filter((part) => !part.synthetic);
      if (parts.length > 0 && typed.length === 0) return [{ kind: "prompt", automatic: true }];
      return [promptDraft(text(...typed.map((part) => part.text)))];
    }
    case "session.status":
      if (turn && !turn.busy && fields(properties.status).type === "busy") memory.set("turn", { ...turn, busy: true });
      return others;
    case "hook:tool.execute.before":
      memory.set("turn", { busy: true, proposes: fields(payload.input).tool === "plan_exit" });
      return others;
    case "question.replied":
      // A No to a plan stops the turn, as a refused permission does.
      return turn?.proposes && String(properties.answers) === "No"
        ? others.map((draft) => ({ ...draft, refused: true }))
        : others;
    case "hook:experimental.text.complete":
      if (turn) memory.set("turn", { busy: true, message: text(output.text) });
      // The model speaks again after a refusal with feedback, so that refusal did not stop the turn.
      return turn?.refused ? [{ kind: "activity", call: "text", finished: true }] : [];
    case "session.error": {
      const { name, data } = fields(properties.error);
      if (name === "MessageAbortedError") return close({ kind: "interrupted" });
      const error = text(fields(data).message, name) ?? "OpenCode reported an error.";
      if (!turn?.busy) return close({ kind: "turn_failed", message: error });
      // An overflowing context is an error too, and OpenCode recovers from it.
      memory.set("turn", { ...turn, error });
      return [];
    }
    case "session.idle":
      return close(
        turn?.error ? { kind: "turn_failed", message: turn.error } : { kind: "turn_ended", message: turn?.message },
      );
    default:
      if (turn && others.some((draft) => draft.kind === "unblocked" && draft.refused))
        memory.set("turn", { ...turn, refused: true });
      return others;
  }
}

function childDrafts({ type }: Fields, id: string, memory: HookMemory, others: ObservationDraft[]): ObservationDraft[] {
  if (type === "session.idle") return [{ kind: "task_ended", id }];
  if (type !== "hook:chat.message") return others;
  return [{ kind: "task_started", background: { id, type: "subagent", description: text(memory.get("title")) } }];
}

function remember(info: Fields, memory: HookMemory): void {
  memory.set("parent", text(info.parentID) ?? null);
  memory.set("title", text(info.title) ?? null);
  memory.set("directory", text(info.directory) ?? null);
  // `opencode run` forbids questions, as nobody is there to answer.
  if (list(info.permission).some((rule) => rule.permission === "question" && rule.action === "deny"))
    memory.set("headless", true);
}

function ending(sessionId: string, { memoryOf }: Hook): Reading {
  const error = (memoryOf(sessionId).get("turn") as Turn | undefined)?.error;
  memoryOf(OPEN_SESSIONS).delete(sessionId);
  return {
    sessionId,
    drafts: [...(error ? [{ kind: "turn_failed", message: error } as const] : []), { kind: "ended" }],
  };
}

function read(hook: Hook): Reading[] {
  const { payload, memoryOf } = hook;
  const open = memoryOf(OPEN_SESSIONS);
  if (payload.type === "hook:dispose") return [...open.keys()].map((sessionId) => ending(sessionId, hook));

  const properties = fields(payload.properties);
  const info = fields(properties.info);
  const input = fields(payload.input);
  const own = sessionIdOf(properties.sessionID, input.sessionID, info.id);
  if (payload.type === "session.deleted") return open.get(own) ? [ending(own, hook)] : [];
  const titleBefore = memoryOf(own).get("title");
  if (payload.type === "session.created" || payload.type === "session.updated") remember(info, memoryOf(own));

  const rootOf = (id: string): string => {
    const parent = text(memoryOf(id).get("parent"));
    return parent ? rootOf(parent) : id;
  };
  const sessionId = rootOf(own);
  const memory = memoryOf(sessionId);
  const limit = limitDrafts(hook, memoryOf(own));
  // A subagent's limit holds up its parent too, so it is reported as the session's own.
  const actor = own === sessionId || limit.length > 0 ? undefined : own;
  const others = [...toolDrafts(payload), ...dialogDrafts(payload.type, properties), ...limit];
  const drafts = actor ? childDrafts(payload, actor, memoryOf(actor), others) : turnDrafts(payload, memory, others);
  if (drafts.length > 0 && !open.get(sessionId)) open.set(sessionId, true);
  // Until its model has named a session, OpenCode calls it "New session - " and a date.
  const ownTitle = text(memory.get("title"))?.replace(/^New session - .*/, "") || undefined;
  if (!actor && ownTitle && ownTitle !== titleBefore && open.get(sessionId)) drafts.push(namesDraft({}));
  const callsStatus = payload.type === "hook:tool.execute.before" && isStatusTool(toolOf(input.tool, {}));
  return [
    {
      sessionId,
      actor,
      drafts: drafts.map((draft) => ({ ...draft, ownTitle })),
      cwd: text(memory.get("directory"), payload.directory),
      attended: memory.get("headless") ? false : undefined,
      statusCall: callsStatus ? fields(fields(payload.output).args) : undefined,
    },
  ];
}

export const opencode: Adapter = {
  program: /opencode/i,
  mcpClient: "opencode",
  headless: /^run$/,
  server: /^\S+ (?:serve|web)(?: |$)/,
  resume: (id) => ["opencode", "--session", id],
  reportsAnswers: true,
  read,
};
