import { isDeepStrictEqual } from "node:util";
import type { DialogHook, HookAsk } from "../../answering/answerer.ts";
import type { AskDraft } from "../../answering/content.ts";
import { processes } from "../../os/processes.ts";
import { hookDecision, permissionDraft } from "../claude-answers.ts";
import { type Fields, fields, sessionIdOf, text } from "../payload.ts";
import { transcriptHead } from "../transcript.ts";
import { callsIn, openScriptsIn, shellFlags } from "./calls.ts";
import { isPatch, patchFolder } from "./patch-folders.ts";

/** A terminal's session also passes for unattended if it has such a word elsewhere, as in `codex --profile review`. */
function isSurelyExec({ agentPid, payload }: DialogHook): boolean {
  const [, subcommand = ""] = (agentPid && processes.find(agentPid)?.args()) || [];
  const transcript = text(payload.transcript_path);
  return (
    /^(?:exec|e)$/.test(subcommand) || /"originator":"codex_exec"/.test(transcript ? transcriptHead(transcript) : "")
  );
}

/** The hook leaves out most of a command's inputs, even the shell that would run it. They are in its call or its script. */
function commandDraft(payload: Fields, given: Fields): AskDraft {
  const transcript = text(payload.transcript_path);
  // The hook does not name its call, so of two that are alike but for their flags neither can be taken for it.
  const alike = callsIn(transcript).filter(({ input, output }) => output === undefined && input.cmd === given.command);
  const agree = alike.every((call) => isDeepStrictEqual(shellFlags(call), shellFlags(alike[0])));
  const script = openScriptsIn(transcript).join("\n\n");
  const inputs = { command: given.command, ...shellFlags(agree ? alike[0] : undefined), ...(script && { script }) };
  const draft = permissionDraft({ ...payload, tool_input: { ...inputs, ...given } });
  return { ...draft, complete: draft.complete && agree && (alike.length > 0 || script !== "") };
}

function draftOf({ payload, memoryOf }: DialogHook): AskDraft {
  const given = fields(payload.tool_input);
  if (payload.tool_name === "Bash" && given === payload.tool_input) return commandDraft(payload, given);
  if (!isPatch(payload)) return permissionDraft(payload);
  return permissionDraft({ ...payload, cwd: patchFolder(payload, memoryOf(sessionIdOf(payload.session_id))) });
}

/** Codex hides its dialog while a hook waits, so a hook waits only in `codex exec`, which has none. */
export function askByHook(hook: DialogHook): HookAsk | undefined {
  const { payload, attended } = hook;
  if (attended || payload.hook_event_name !== "PermissionRequest" || !isSurelyExec(hook)) return undefined;
  return { draft: draftOf(hook), output: (answer) => hookDecision(answer) };
}
