import type { Agent } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Adapter } from "./adapter.ts";
import { claudeCode } from "./claude-code/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { copilot } from "./copilot/adapter.ts";
import { cursor } from "./cursor/adapter.ts";
import { gemini } from "./gemini/adapter.ts";
import { kiro } from "./kiro/adapter.ts";
import { opencode } from "./opencode/adapter.ts";
import type { Fields } from "./payload.ts";

export const ADAPTERS: Readonly<Record<Agent, Adapter>> = {
  "claude-code": claudeCode,
  codex,
  gemini,
  opencode,
  copilot,
  cursor,
  kiro,
};

/** Cursor and Copilot also run the hooks that are installed for Claude Code. */
export function actualAgent(named: Agent, payload: Fields, env: Environment): Agent {
  if (named !== "claude-code") return named;
  if (payload.cursor_version) return "cursor";
  // A Claude Code that was started from Copilot's shell inherits the variable, but never sends a timestamp.
  return env.COPILOT_CLI === "1" && (payload.timestamp || !env.CLAUDE_CODE_ENTRYPOINT) ? "copilot" : named;
}
