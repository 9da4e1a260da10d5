// A patch that a shell command holds is applied in that command's folder. Its PreToolUse hook names that folder, but its
// PermissionRequest hook names the session's.
import type { HookMemory } from "../../hook/memory.ts";
import { type Fields, text } from "../payload.ts";
import { callOf, toolOf } from "../tools.ts";

export const isPatch = (payload: Fields): boolean => payload.tool_name === "apply_patch";

const prefixOf = (payload: Fields): string => `folder of ${callOf(toolOf(payload.tool_name, payload.tool_input))} `;

/** Remembers a patch's folder from its start to its end. */
export function notePatchFolder(event: string, payload: Fields, memory: HookMemory): void {
  if (!isPatch(payload)) return;
  const key = prefixOf(payload) + payload.tool_use_id;
  if (event === "PreToolUse") memory.set(key, text(payload.cwd) ?? "");
  if (event === "PostToolUse") memory.delete(key);
}

/** Undefined if the patch's start was not seen, or if patches that are alike have started in several folders. */
export function patchFolder(payload: Fields, memory: HookMemory): string | undefined {
  const prefix = prefixOf(payload);
  const keys = [...memory.keys()].filter((key) => key.startsWith(prefix));
  const [folder, ...others] = new Set(keys.map((key) => memory.get(key)));
  return others.length === 0 ? text(folder) : undefined;
}
