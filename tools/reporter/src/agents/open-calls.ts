import { digest } from "../digest.ts";
import type { HookMemory } from "../hook/memory.ts";
import { maskedCommand, shorten } from "../privacy/outgoing.ts";
import type { ObservationDraft } from "./adapter.ts";
import { callOf, commandOf, dialogFor, explanationOf, isDialog, isStatusTool, subjectOf, type Tool } from "./tools.ts";

// Some agents announce a dialog without saying which tool raised it. The calls that are open at that moment are the
// suspects, and the dialog is over only when all of them have ended: a parallel tool's end must not clear it.

interface OpenCall {
  call: string;
  /** Text that a dialog about this call is likely to quote. */
  clue: string;
  command?: string;
  explanation?: string;
}

const OPEN = "open:";
const DIALOG = "dialog:";

function keysOf(memory: HookMemory, prefix: string): string[] {
  return [...memory.keys()].filter((key) => key.startsWith(prefix));
}

export function toolStarted(memory: HookMemory, tool: Tool): ObservationDraft[] {
  const call = callOf(tool);
  const subject = maskedCommand(subjectOf(tool) ?? tool.name);
  const [command, why] = [commandOf(tool) && subject, explanationOf(tool)];
  const open: OpenCall = {
    call,
    clue: subject.slice(0, 500),
    command,
    explanation: command && why && shorten(why, 500),
  };
  memory.set(OPEN + call, open);
  if (isStatusTool(tool)) return [];
  return isDialog(tool) ? [dialogFor(tool)] : [{ kind: "activity", call }];
}

export function permissionShown(memory: HookMemory, message: string): ObservationDraft {
  const open = keysOf(memory, OPEN).map((key) => memory.get(key) as OpenCall);
  const said = maskedCommand(message);
  const quoted = open.filter(({ clue }) => said.includes(clue));
  // `npm test` is also quoted by a dialog about `npm test -- --update`.
  const best = quoted.filter(({ clue }) => !quoted.some((other) => other.clue !== clue && other.clue.includes(clue)));
  const suspects = best.length > 0 ? best : open;
  const calls = suspects.map(({ call }) => call);
  const call = calls.length > 1 ? digest(calls.join() + message) : calls[0];
  if (call) memory.set(DIALOG + call, calls);
  const { command, explanation } = (suspects.length === 1 && suspects[0]) || {};
  return { kind: "blocked", reason: "permission", message, call, command, explanation };
}

export function toolEnded(memory: HookMemory, tool: Tool): ObservationDraft[] {
  const call = callOf(tool);
  memory.delete(OPEN + call);
  const drafts: ObservationDraft[] = isStatusTool(tool) ? [] : [{ kind: "activity", call, finished: true }];
  for (const key of keysOf(memory, DIALOG)) {
    if ((memory.get(key) as string[] | undefined)?.some((suspect) => memory.get(OPEN + suspect))) continue;
    memory.delete(key);
    if (key !== DIALOG + call || isStatusTool(tool)) drafts.push({ kind: "unblocked", call: key.slice(DIALOG.length) });
  }
  return drafts;
}
