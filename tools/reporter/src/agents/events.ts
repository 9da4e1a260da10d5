import type { Agent } from "@agentbeacon/contract";

export interface HookEvent {
  name: string;
  /** The first version of the agent that knows it. Older ones must not be given it. */
  since?: string;
}

function named(...names: string[]): HookEvent[] {
  return names.map((name) => ({ name }));
}

/** The events that each adapter reads, for its installer to register. OpenCode has a plugin instead. */
export const HOOK_EVENTS: Readonly<Record<Exclude<Agent, "opencode">, readonly HookEvent[]>> = {
  "claude-code": [
    ...named("UserPromptSubmit", "PreToolUse", "PostToolUse", "Notification", "Stop", "SubagentStop", "SessionEnd"),
    { name: "SubagentStart", since: "2.0.43" },
    { name: "PermissionRequest", since: "2.0.45" },
    { name: "PostToolUseFailure", since: "2.1.0" },
    { name: "StopFailure", since: "2.1.78" },
    { name: "PostToolBatch", since: "2.1.293" },
    { name: "Interrupt", since: "2.1.335" },
  ],
  codex: named(
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "Interrupt",
    "Stop",
    "SessionEnd",
  ),
  gemini: named("BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd"),
  copilot: named(
    "userPromptSubmitted",
    "preToolUse",
    "notification",
    "postToolUse",
    "postToolUseFailure",
    "errorOccurred",
    "agentStop",
    "sessionEnd",
  ),
  // None of Cursor's permission hooks: they expect a decision, and this hook never gives one.
  cursor: [
    ...named("beforeSubmitPrompt", "afterShellExecution", "afterMCPExecution", "afterFileEdit"),
    ...named("afterAgentResponse", "stop"),
    { name: "postToolUse", since: "2.4.0" },
    { name: "sessionEnd", since: "2.4.0" },
  ],
  kiro: named("userPromptSubmit", "preToolUse", "postToolUse", "stop"),
};
