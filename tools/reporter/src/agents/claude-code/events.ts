import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = [
  ...named("UserPromptSubmit", "PreToolUse", "PostToolUse", "Notification", "Stop", "SubagentStop", "SessionEnd"),
  { name: "SubagentStart", since: "2.0.43" },
  { name: "PermissionRequest", since: "2.0.45" },
  { name: "PostToolUseFailure", since: "2.1.0" },
  { name: "TeammateIdle", since: "2.1.33" },
  { name: "Elicitation", since: "2.1.76" },
  { name: "ElicitationResult", since: "2.1.76" },
  { name: "StopFailure", since: "2.1.78" },
  { name: "PostToolBatch", since: "2.1.293" },
  { name: "Interrupt", since: "2.1.335" },
];
