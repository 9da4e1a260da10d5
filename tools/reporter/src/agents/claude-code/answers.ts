import { readJson } from "#files";
import type { DialogHook, HookAsk } from "../../answering/answerer.ts";
import { describeQuestions, type QuestionDraft } from "../../answering/content.ts";
import type { InstalledFiles } from "../../install/installed.ts";
import { pathOf } from "../../paths.ts";
import { hookDecision, permissionDraft } from "../claude-answers.ts";
import { type Fields, fields, list, text } from "../payload.ts";
import { followDialog } from "./dialog-state.ts";

/** An earlier version may hide its dialog while the hook waits, and does not tell when that has closed. */
export const ANSWERABLE_SINCE = "2.1.358";

export const isAnswerableVersion = (version: string | undefined): boolean =>
  version === undefined || version.localeCompare(ANSWERABLE_SINCE, "en", { numeric: true }) >= 0;

function connectedVersion(home: string): string | undefined {
  const { files = {} } = readJson<{ files?: InstalledFiles }>(pathOf(home, "installed")) ?? {};
  return Object.values(files).find(({ agent }) => agent === "claude-code")?.version;
}

function questionAsk(input: Fields): HookAsk {
  const questions = list(input.questions).map(
    ({ question, multiSelect, options }): QuestionDraft => ({
      text: String(question),
      multiple: multiSelect === true,
      options: list(options).map(({ label, description, preview }) => ({
        label: String(label),
        description: [text(description), text(preview)].filter(Boolean).join("\n") || undefined,
      })),
    }),
  );
  return {
    draft: { kind: "question", text: describeQuestions(questions), questions },
    output(answer) {
      const chosen = "answers" in answer ? answer.answers : [];
      const answers = Object.fromEntries(
        questions.map((question, index) => [question.text, chosen[index]?.join(", ")]),
      );
      return hookDecision(answer, { ...input, answers });
    },
  };
}

/** A plan can carry more than its text, such as commands that approving it allows. */
function planAsk(payload: Fields, input: Fields): HookAsk {
  const { plan, ...rest } = input;
  const call = permissionDraft({ ...payload, tool_input: rest });
  return {
    draft: {
      ...call,
      kind: "plan",
      text: `${call.text}\n\n${text(plan) ?? ""}`,
      complete: call.complete && !!text(plan),
    },
    // A bare allow is ignored for a plan.
    output: (answer) => hookDecision(answer, input),
  };
}

function askOf(payload: Fields): HookAsk {
  const input = fields(payload.tool_input);
  if (payload.tool_name === "AskUserQuestion") return questionAsk(input);
  if (payload.tool_name === "ExitPlanMode") return planAsk(payload, input);
  // Under an `ask` rule, an allow works only without `updatedInput`.
  return { draft: permissionDraft(payload), output: (answer) => hookDecision(answer) };
}

/**
 * In a terminal, the main agent's dialog shows while its hook waits. A subagent's stays hidden until the hook exits, and
 * what an editor or the desktop app does is not known.
 */
export function askByHook(hook: DialogHook): HookAsk | undefined {
  const { payload, env, attended } = hook;
  if (payload.hook_event_name !== "PermissionRequest") return undefined;
  if (!attended) return askOf(payload);
  if (payload.agent_id || (env.CLAUDE_CODE_ENTRYPOINT ?? "cli") !== "cli") return undefined;
  if (!isAnswerableVersion(connectedVersion(hook.home))) return undefined;
  return { ...askOf(payload), ...followDialog(hook) };
}
