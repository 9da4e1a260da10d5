import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = named(
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "Interrupt",
  "Stop",
  "SessionEnd",
);
