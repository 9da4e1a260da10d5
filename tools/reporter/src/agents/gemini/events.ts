import { type HookEvent, named } from "../events.ts";

export const EVENTS: readonly HookEvent[] = named(
  "BeforeAgent",
  "BeforeTool",
  "Notification",
  "AfterTool",
  "AfterAgent",
  "SessionEnd",
);
