import { AGENTS, type Agent } from "@agentbeacon/contract";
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

/** The agent that has called the hook installed for `named`. Some agents run Claude Code's hooks as well as their own. */
export function actualAgent(named: Agent, payload: Fields, env: Environment): Agent {
  if (named !== "claude-code") return named;
  return AGENTS.find((agent) => ADAPTERS[agent].callsClaudeHook?.(payload, env)) ?? named;
}
