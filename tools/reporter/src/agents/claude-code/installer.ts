import { join, resolve } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import {
  groupedHook,
  hookCommand,
  knownEvents,
  SERVER_NAME,
  serverCommand,
  sourcedHookCommand,
  timeoutFor,
} from "../../install/our-settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import { switchedOff } from "../../install/switches.ts";
import type { Installer, Table, UserAccount } from "../installer.ts";
import { ANSWERABLE_SINCE, isAnswerableVersion } from "./answers.ts";
import { EVENTS } from "./events.ts";
import { replyPlugin } from "./reply-plugin.ts";

/** The other events keep a process of their own, which still reports if the agent ends their shell as it quits. */
const WITH_EVERY_CALL = ["PreToolUse", "PostToolUse", "PostToolBatch"];

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

function stateFile({ env, userHome }: UserAccount): string {
  return resolve(env.CLAUDE_CONFIG_DIR || userHome, ".claude.json");
}

export const installer: Installer = {
  title: "Claude Code",
  programs: ["claude"],
  events: EVENTS,
  folder,
  // The editor extensions and the desktop app put no program on the PATH.
  recordedVersion(user) {
    const { lastReleaseNotesSeen, lastOnboardingVersion } = readSettings(stateFile(user));
    return /^\d+\.\d+\.\d+/.exec(String(lastReleaseNotesSeen ?? lastOnboardingVersion))?.[0];
  },
  files(user, version) {
    const handlerFor = (event: string): Table => ({
      command: (WITH_EVERY_CALL.includes(event) ? sourcedHookCommand : hookCommand)(user.paths, "claude-code"),
      timeout: timeoutFor(event, user),
    });
    // Without alwaysLoad the tool hides behind tool search, and the model never thinks of it.
    const server = { type: "stdio", ...serverCommand(user.paths, "claude-code"), alwaysLoad: true };
    return [
      {
        path: join(folder(user), "settings.json"),
        settings: [
          { kind: "rule", at: ["permissions", "allow"], value: `mcp__${SERVER_NAME}__${STATUS_TOOL}` },
          ...knownEvents(EVENTS, version).map((event) => groupedHook(event, handlerFor(event))),
        ],
      },
      { path: stateFile(user), settings: [{ kind: "server", at: ["mcpServers", SERVER_NAME], value: server }] },
      ...(user.answers === "all" ? replyPlugin(folder(user), user.paths) : []),
    ];
  },
  unwanted: (user) => (user.answers === "all" ? [] : replyPlugin(folder(user), user.paths)),
  notes: ({ answers = "off" }, version) =>
    answers === "off" || isAnswerableVersion(version)
      ? []
      : [
          `Its dialogs can be answered from version ${ANSWERABLE_SINCE}. Update it, then run \`agentbeacon connect\` again.`,
        ],
  obstacles: (user) => switchedOff(join(folder(user), "settings.json"), { disableAllHooks: true }),
};
