// The daemon's requests that can be answered: what the person is shown of each, and how an answer is worded.
import { isDeepStrictEqual } from "node:util";
import type { Answer } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { type AskDraft, describeCall, describeQuestions, marked } from "../../answering/content.ts";
import { type Fields, fields, list, text } from "../payload.ts";
import { callsIn, shellFlags } from "./calls.ts";
import { ChangedInterface } from "./daemon.ts";

export interface RequestAsk {
  draft: AskDraft;
  result(answer: Answer): Fields;
  /** Whether the transcript shows that Codex took another answer than this result. */
  tookAnother?(result: Fields): boolean;
}

/** What a request leaves out. */
export interface RequestSources {
  transcript?: string;
  /** The thread's folder, and the items of its open turn. */
  readTurn(): Promise<{ folder?: string; items: Fields[] }>;
}

/** These say nothing of what a plain yes does. Every other field is shown, also one that a later Codex adds. */
const UNSHOWN = new Set([
  ...["kind", "threadId", "turnId", "itemId", "approvalId", "startedAtMs", "reason", "cwd", "commandActions"],
  ...["availableDecisions", "proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments"],
]);

function inputsOf(params: Fields): Fields {
  const isShown = ([name, value]: [string, unknown]): boolean =>
    value !== null && !UNSHOWN.has(name) && !(name === "environmentId" && value === "local");
  return Object.fromEntries(Object.entries(params).filter(isShown));
}

/** After `decline` the turn goes on. The daemon takes it even where the terminal offers only `cancel`, which ends it. */
function permission(params: Fields, shown: string, complete: boolean): RequestAsk {
  const { reason, availableDecisions: offered } = params;
  const takesYes = !Array.isArray(offered) || offered.includes("accept");
  return {
    draft: { kind: "permission", text: shown, explanation: text(reason), complete: complete && takesYes },
    result: (answer) => ({ decision: "decision" in answer && answer.decision === "allow" ? "accept" : "decline" }),
  };
}

function commandAsk(params: Fields, { transcript }: RequestSources): RequestAsk | undefined {
  // The other kinds are input to a running command, and a command that only a person at Codex may approve.
  if ((params.kind ?? "command") !== "command") return undefined;
  const [command, folder] = [text(params.command), text(params.cwd)];
  if (!command && !params.networkApprovalContext) throw new ChangedInterface("it asks about a command, and gives none");
  const flags = shellFlags(callsIn(transcript).find(({ id }) => id === params.itemId));
  const shown = describeCall("Bash", folder ?? "an unknown folder", { command, ...flags, ...inputsOf(params) });
  return permission(params, shown, command !== undefined && folder !== undefined);
}

/** For a new or a deleted file, `diff` is its bare content. */
const DIFF_MARKS: Readonly<Record<string, string>> = { add: "+", delete: "-", update: "" };

function describeChange({ path, kind, diff }: Fields): [heading: string, diff: string] {
  const { type, move_path: movedTo } = fields(kind);
  const mark = DIFF_MARKS[String(type)];
  if (typeof path !== "string" || typeof diff !== "string" || typeof mark !== "string")
    throw new ChangedInterface("it describes a change to a file in an unknown way");
  return [`${type} ${path}${movedTo ? `, and move it to ${movedTo}` : ""}`, marked(mark, diff.replace(/\n$/, ""))];
}

async function fileChangeAsk(params: Fields, { readTurn }: RequestSources): Promise<RequestAsk> {
  const { folder, items } = await readTurn();
  const changes = list(items.findLast(({ id, type }) => id === params.itemId && type === "fileChange")?.changes);
  const files = Object.fromEntries(changes.map(describeChange));
  const shown = describeCall("apply_patch", folder ?? "an unknown folder", { ...inputsOf(params), ...files });
  const hasAll = folder !== undefined && changes.length > 0 && Object.keys(files).length === changes.length;
  // With `grantRoot`, a yes would also allow later writes.
  return permission(params, shown, hasAll && !params.grantRoot);
}

function questionAsk(params: Fields, { transcript }: RequestSources): RequestAsk | undefined {
  const asked = list(params.questions);
  const isKnown = ({ id, question, options }: Fields): boolean =>
    [id, question, ...list(options).map(({ label }) => label)].every((each) => typeof each === "string");
  if (!Array.isArray(params.questions) || !asked.every(isKnown))
    throw new ChangedInterface("it words a question in an unknown way");
  const ids = asked.map(({ id }) => String(id));
  const needsTyping = asked.some(({ isSecret, options }) => isSecret || list(options).length === 0);
  if (needsTyping || new Set(ids).size < ids.length) return undefined;

  const questions = asked.map(({ question, options }) => ({
    text: String(question),
    multiple: false,
    options: list(options).map(({ label, description }) => ({ label: String(label), description: text(description) })),
  }));
  return {
    draft: { kind: "question", text: describeQuestions(questions), questions, deniable: false },
    result(answer) {
      const chosen = "answers" in answer ? answer.answers : [];
      return { answers: Object.fromEntries(ids.map((id, index) => [id, { answers: chosen[index] }])) };
    },
    tookAnother({ answers }) {
      const output = callsIn(transcript).find(({ id }) => id === params.itemId)?.output;
      return typeof output === "string" && !isDeepStrictEqual(fields(parseWhole(output)).answers, answers);
    },
  };
}

type ReadRequest = (params: Fields, sources: RequestSources) => RequestAsk | undefined | Promise<RequestAsk>;

/** By method. Each gives undefined for a request that only the terminal can answer. */
export const REQUESTS: ReadonlyMap<string, ReadRequest> = new Map<string, ReadRequest>([
  ["item/commandExecution/requestApproval", commandAsk],
  ["item/fileChange/requestApproval", fileChangeAsk],
  ["item/tool/requestUserInput", questionAsk],
]);
