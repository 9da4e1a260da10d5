import { join } from "node:path";
import { cached } from "./cache.ts";
import type { Machine } from "./machine.ts";
import type { ToolUse } from "./model.ts";
import type { Terminal } from "./terminal.ts";

export interface Place {
  home: string;
  project: string;
  modelUrl: string;
}

export interface RealAgent {
  /** Pinned, so that a failure means a change here. Raise it to try a new release. */
  package: string;
  env(place: Place): Record<string, string>;
  /** By their path in the home folder: what makes the agent start with no account and no first-run dialog. */
  files(place: Place): Record<string, string | object>;
  headless(prompt: string): string[];
  /** A shell command that needs the person's permission. */
  shell(command: string): ToolUse;
  /** Words of the dialog that asks for it. Enter approves. */
  dialog: string;
}

const KEY = "dummy-key-for-a-scripted-model";

/** Left alone, agents begin a turn without an MCP server that is slow to start, as any is on a busy machine. */
const MCP_PATIENCE_MS = "60000";

export const REAL_AGENTS = {
  "claude-code": {
    package: "@anthropic-ai/claude-code@2.1.358",
    env: ({ modelUrl }) => ({
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "1",
      DISABLE_AUTOUPDATER: "1",
      CLAUDE_CODE_MCP_STARTUP_WAIT_MS: MCP_PATIENCE_MS,
      MCP_CONNECT_TIMEOUT_MS: MCP_PATIENCE_MS,
    }),
    files: ({ project }) => ({
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      },
      ".claude/settings.json": { model: "mock-model", permissions: { defaultMode: "default" } },
    }),
    headless: (prompt) => ["claude", "-p", prompt],
    shell: (command) => ({ tool: "Bash", input: { command, description: "Build" } }),
    dialog: "Do you want to proceed?",
  },
  codex: {
    package: "@openai/codex@0.177.3",
    env: () => ({ MOCK_API_KEY: KEY }),
    files: ({ project, modelUrl }) => ({
      ".codex/config.toml": `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = ${MCP_PATIENCE_MS}

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`,
    }),
    headless: (prompt) => ["codex", "exec", prompt],
    shell: (cmd) => ({
      tool: "exec_command",
      input: { cmd, sandbox_permissions: "require_escalated", justification: "May I build?", yield_time_ms: 30_000 },
    }),
    dialog: "Would you like to run the following command?",
  },
  gemini: {
    package: "@google/gemini-cli@0.72.0",
    env: ({ modelUrl }) => ({ GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: modelUrl }),
    files: ({ project }) => ({
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        model: { name: "gemini-2.5-flash" },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      },
      ".gemini/trustedFolders.json": { [project]: "TRUST_FOLDER" },
    }),
    headless: (prompt) => ["gemini", "-p", prompt],
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    dialog: "Allow once",
  },
  opencode: {
    package: "opencode-ai@1.19.5",
    env: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    }),
    files: ({ modelUrl }) => ({
      ".config/opencode/opencode.json": {
        $schema: "https://opencode.ai/config.json",
        model: "mock/mock-model",
        permission: { bash: "ask" },
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${modelUrl}/v1`, apiKey: KEY },
            models: { "mock-model": {} },
          },
        },
      },
    }),
    headless: (prompt) => ["opencode", "run", prompt],
    shell: (command) => ({ tool: "bash", input: { command, description: "Build" } }),
    dialog: "Permission required",
  },
  copilot: {
    package: "@github/copilot@1.0.102",
    env: ({ modelUrl }) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "gpt-4.1",
    }),
    files: () => ({}),
    headless: (prompt) => ["copilot", "-p", prompt],
    shell: (command) => ({ tool: "bash", input: { command, description: "Build" } }),
    dialog: "Do you want to run this command?",
  },
} satisfies Record<string, RealAgent>;

/** Starts Claude Code or Codex in a terminal, and answers its first-run dialogs as a person would. */
export async function openAgent(
  machine: Machine,
  name: "claude-code" | "codex",
  ...options: string[]
): Promise<Terminal> {
  const terminal = await machine.terminal([name === "codex" ? "codex" : "claude", ...options]);
  await answerFirstRun(terminal, name);
  return terminal;
}

export async function answerFirstRun(terminal: Terminal, name: "claude-code" | "codex"): Promise<void> {
  const [dialog, answer, prompt] = {
    "claude-code": ["Make auto mode your default", /❯ No, keep manual mode/, /manual mode on|for shortcuts/],
    codex: ["Hooks need review", /› 2. Trust all/, /Ask Codex/],
  }[name];
  await terminal.sees(dialog);
  await terminal.select(answer);
  await terminal.approve(dialog);
  await terminal.sees(prompt);
}

export type RealAgentName = keyof typeof REAL_AGENTS;

/** The folder that holds an agent's command, installed from npm on first use. */
export function agentBin(name: RealAgentName, spec: string = REAL_AGENTS[name].package): string {
  const folder = cached(`npm-${spec}`, (prefix) => ["npm", "install", "--prefix", prefix, "--no-audit", spec]);
  return join(folder, "node_modules/.bin");
}
