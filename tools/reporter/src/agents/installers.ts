import type { Agent } from "@agentbeacon/contract";
import { claudeCode } from "./claude-code/installer.ts";
import { codex } from "./codex/installer.ts";
import { copilot } from "./copilot/installer.ts";
import { cursor } from "./cursor/installer.ts";
import { gemini } from "./gemini/installer.ts";
import type { Installer } from "./installer.ts";
import { kiro } from "./kiro/installer.ts";
import { opencode } from "./opencode/installer.ts";

export const INSTALLERS: Readonly<Record<Agent, Installer>> = {
  "claude-code": claudeCode,
  codex,
  gemini,
  opencode,
  copilot,
  cursor,
  kiro,
};
