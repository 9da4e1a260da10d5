import type { DialogHook, HookAsk } from "../../answering/answerer.ts";
import { processes } from "../../os/processes.ts";
import { hookDecision, permissionDraft } from "../claude-answers.ts";
import { fields, text } from "../payload.ts";
import { transcriptHead } from "../transcript.ts";
import { callsIn, shellFlags } from "./calls.ts";

/** A terminal's session also passes for unattended if it has such a word elsewhere, as in `codex --profile review`. */
function isSurelyExec({ agentPid, payload }: DialogHook): boolean {
  const [, subcommand = ""] = (agentPid && processes.find(agentPid)?.args()) || [];
  const transcript = text(payload.transcript_path);
  return (
    /^(?:exec|e)$/.test(subcommand) || /"originator":"codex_exec"/.test(transcript ? transcriptHead(transcript) : "")
  );
}

/** Codex hides its dialog while a hook waits, so a hook waits only in `codex exec`, which has none. */
export function askByHook(hook: DialogHook): HookAsk | undefined {
  const { payload, attended } = hook;
  if (attended || payload.hook_event_name !== "PermissionRequest" || !isSurelyExec(hook)) return undefined;
  const output: HookAsk["output"] = (answer) => hookDecision(answer);
  const given = fields(payload.tool_input);
  if (payload.tool_name !== "Bash" || given !== payload.tool_input) return { draft: permissionDraft(payload), output };

  // The hook does not name its call, so of two that are alike neither can be taken for it.
  const alike = callsIn(text(payload.transcript_path)).filter(
    ({ input, output }) => output === undefined && input.cmd === given.command,
  );
  const flags = shellFlags(alike.length === 1 ? alike[0] : undefined);
  return { draft: permissionDraft({ ...payload, tool_input: { command: given.command, ...flags, ...given } }), output };
}
