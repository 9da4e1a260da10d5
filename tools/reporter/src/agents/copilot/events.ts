import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = named(
  "userPromptSubmitted",
  "preToolUse",
  "notification",
  "postToolUse",
  "postToolUseFailure",
  "errorOccurred",
  "agentStop",
  "sessionEnd",
);
