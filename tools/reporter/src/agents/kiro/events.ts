import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = [
  ...named("userPromptSubmit", "preToolUse", "postToolUse", "stop"),
  // Before this version it is another name for `stop`.
  { name: "sessionEnd", since: "2.25.0" },
];
