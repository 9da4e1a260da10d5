import { type HookEvent, named } from "../events.ts";

// None of Cursor's permission hooks: they expect a decision, and this hook never gives one.
export const EVENTS: readonly HookEvent[] = [
  ...named("beforeSubmitPrompt", "afterShellExecution", "afterMCPExecution", "afterFileEdit"),
  ...named("afterAgentResponse", "stop"),
  { name: "postToolUse", since: "2.4.0" },
  { name: "sessionEnd", since: "2.4.0" },
];
