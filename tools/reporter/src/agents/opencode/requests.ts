// What the person is shown of each of OpenCode's requests, and how their answer is put to it.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Answer } from "@agentbeacon/contract";
import { type AskDraft, describeCall, describeQuestions, type QuestionDraft } from "../../answering/content.ts";
import { DENIED, deniedBecause } from "../claude-answers.ts";
import { type Fields, fields, list, text } from "../payload.ts";
import { ChangedInterface, type Posting } from "./api.ts";

export interface ToolCall {
  id: unknown;
  tool: string;
  args: Fields;
}

/** A `permission.asked` or `question.asked` event. */
export interface Request {
  id: string;
  /** The session that asks, which for a subagent is its own. */
  session: string;
  type: string;
  properties: Fields;
  /** The call that raised it, if that is known for certain. The event itself has only some of the inputs. */
  call?: ToolCall;
}

export interface RequestAsk {
  draft: AskDraft;
  posting(answer: Answer): Posting;
  /** What the model must still be told after this answer, because the posting cannot carry it. */
  afterword?(answer: Answer): string | undefined;
}

const reasonOf = (answer: Answer): string | undefined =>
  "decision" in answer && answer.decision === "deny" ? (answer.message ?? DENIED) : undefined;

const oneLine = (value: unknown): string => JSON.stringify(value);

function permissionAsk({ id, properties, call }: Request, directory: string | undefined): RequestAsk {
  const permission = text(properties.permission) ?? "a tool";
  const { tool, args } = call ?? { tool: permission, args: {} as Fields };
  const explanation = tool === "bash" ? text(args.description) : undefined;
  const inputs = explanation ? { ...args, description: undefined } : args;
  const patterns = [properties.patterns ?? []].flat().filter((pattern) => pattern !== "*");

  // OpenCode's own account of the call is shown wherever it adds to the inputs, or differs from them.
  const metadata = fields(properties.metadata);
  const diff = text(metadata.diff);
  const given = new Set(Object.values(args).map(oneLine));
  const details = Object.entries(diff ? { ...metadata, diff: undefined, files: undefined } : metadata)
    .filter(([, value]) => value !== undefined && !given.has(oneLine(value)))
    .map(([name, value]) => `${name}: ${oneLine(value)}`);
  const needs = call && permission === tool ? [] : [["It needs", permission, ...patterns.map(oneLine)].join(" ")];
  const parts = [describeCall(tool, directory ?? "an unknown folder", inputs), [...needs, ...details].join("\n"), diff];

  // A call can ask on behalf of another tool, whose inputs it does not give. A repeated call's are in the metadata.
  const isDescribed = call ? permission === tool || patterns.length > 0 : permission === "doom_loop";
  const complete = isDescribed && directory !== undefined && (permission !== "edit" || diff !== undefined);
  return {
    draft: { kind: "permission", text: parts.filter(Boolean).join("\n\n"), explanation, complete },
    posting(answer) {
      // A rejection without a message would end the turn.
      const message = reasonOf(answer);
      return { url: `/permission/${id}/reply`, body: message ? { reply: "reject", message } : { reply: "once" } };
    },
  };
}

function questionsIn({ properties }: Request): QuestionDraft[] {
  return list(properties.questions).map(({ question, multiple, options }) => ({
    text: String(question),
    multiple: multiple === true,
    options: list(options).map(({ label, description }) => ({ label: String(label), description: text(description) })),
  }));
}

const choosing = ({ id }: Request, answers: unknown[][]): Posting => ({
  url: `/question/${id}/reply`,
  body: { answers },
});

/**
 * Rejecting a question takes no message and ends the turn, so a denial is given as the typed answer. Only the `question`
 * tool passes that on to the model. Another tool could take it for a yes.
 */
function questionAsk(request: Request): RequestAsk {
  const questions = questionsIn(request);
  const deniable = request.call?.tool === "question";
  return {
    draft: { kind: "question", text: describeQuestions(questions), questions, deniable, complete: !!request.call },
    posting(answer) {
      const denial = deniedBecause("message" in answer ? answer.message : undefined);
      return choosing(request, "answers" in answer ? answer.answers : questions.map(() => [denial]));
    },
  };
}

/** A plan is a question that names the plan's file. Any answer but `No` approves it, and `No` ends the turn. */
function planAsk(request: Request, worktree: string | undefined): RequestAsk {
  const [question, ...more] = questionsIn(request);
  const file = /^Plan at (.+) is complete\./.exec(question?.text ?? "")?.[1];
  if (
    !question ||
    !file ||
    !worktree ||
    more.length > 0 ||
    question.options.map(({ label }) => label).join() !== "Yes,No"
  )
    throw new ChangedInterface("it asks for a plan's approval in a new way.");
  const path = resolve(worktree, file);
  const plan = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
  return {
    draft: { kind: "plan", text: `${question.text}\n\n${plan}`, complete: plan !== "" },
    posting: (answer) => choosing(request, [[reasonOf(answer) ? "No" : "Yes"]]),
    afterword: (answer) => reasonOf(answer) && `The plan was not approved: ${reasonOf(answer)}`,
  };
}

/** It is worked out afresh at each call, since a plan's file can change. */
export function askFor(request: Request, folders: { directory?: string; worktree?: string }): RequestAsk {
  if (request.type === "permission.asked") return permissionAsk(request, folders.directory);
  if (request.type !== "question.asked") throw new ChangedInterface(`it asks by a new event, ${request.type}.`);
  return request.call?.tool === "plan_exit" ? planAsk(request, folders.worktree) : questionAsk(request);
}
