// What a waiting PermissionRequest hook shows and prints. Claude Code and Codex have these in common.
import type { Answer } from "@agentbeacon/contract";
import { type AskDraft, describeCall } from "../answering/content.ts";
import { type Fields, text } from "./payload.ts";
import { toolOf } from "./tools.ts";

/** What the model is told of a denial that gives no reason. With any message, its turn goes on. */
export const DENIED = "The person denied this, from another device.";

/** For where a bare reason would pass for the person's prompt, or for their answer to a question. */
export const deniedBecause = (reason: string | undefined): string =>
  reason ? `${DENIED} They say: ${reason}` : DENIED;

/** Only in the agents' own shell tools is `description` an explanation. In any other it is an input like the rest. */
const SHELLS = ["Bash", "PowerShell"];

export function permissionDraft(payload: Fields): AskDraft {
  const { name, input } = toolOf(payload.tool_name, payload.tool_input);
  const explanation = SHELLS.includes(name) ? text(input.description) : undefined;
  const folder = text(payload.cwd);
  return {
    kind: "permission",
    text: describeCall(name, folder ?? "an unknown folder", explanation ? { ...input, description: undefined } : input),
    explanation,
    complete: folder !== undefined && input === payload.tool_input && name === payload.tool_name,
  };
}

/** It never carries `interrupt` or `updatedPermissions`: one could stop a later command, the other would allow some. */
export function hookDecision(answer: Answer, updatedInput?: Fields): unknown {
  const decision =
    "decision" in answer && answer.decision === "deny"
      ? { behavior: "deny", message: answer.message ?? DENIED }
      : { behavior: "allow", updatedInput };
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}
