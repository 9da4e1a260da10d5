import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = named("userPromptSubmit", "preToolUse", "postToolUse", "stop");
