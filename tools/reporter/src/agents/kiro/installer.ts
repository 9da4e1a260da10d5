import { join, resolve } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { namesIn } from "#files";
import {
  atLeast,
  HOOK_TIMEOUT_SECONDS,
  hookCommand,
  knownEvents,
  SERVER_NAME,
  serverCommand,
} from "../../install/our-settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import type { Installer, Setting, UserAccount } from "../installer.ts";
import { EVENTS } from "./events.ts";

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.KIRO_HOME || join(userHome, ".kiro"));
}

/**
 * The files of the custom agents to add hooks to: before version 3 the CLI reads hooks only from those. A file whose
 * `hooks` is a list has the newer format, and is skipped.
 */
function customAgents(user: UserAccount, version: string | undefined): string[] {
  if (atLeast(version, "3")) return [];
  return namesIn(join(folder(user), "agents"))
    .map((name) => join(folder(user), "agents", name))
    .filter((path) => path.endsWith(".json") && !Array.isArray(readSettings(path).hooks));
}

export const installer: Installer = {
  title: "Kiro",
  programs: ["kiro-cli"],
  events: EVENTS,
  folder,
  files(user, version) {
    const events = knownEvents(EVENTS, version).map((event) => ({
      event,
      trigger: event.charAt(0).toUpperCase() + event.slice(1),
      command: hookCommand(user.paths, "kiro", event),
    }));
    const hooks = events.map(({ event, trigger, command }) => ({
      name: `${SERVER_NAME}-${event}`,
      trigger,
      action: { type: "command", command },
      timeout: HOOK_TIMEOUT_SECONDS,
    }));
    const settings: Setting[] = [
      { kind: "rule", at: ["allowedTools"], value: `@${SERVER_NAME}/${STATUS_TOOL}` },
      // The engine that reads a custom agent's file has no event for a session's end.
      ...events
        .filter(({ event }) => event !== "sessionEnd")
        .map(
          ({ event, command }): Setting => ({ kind: "hook", at: ["hooks", event], value: { command }, grouped: false }),
        ),
    ];
    const server = { ...serverCommand(user.paths, "kiro"), autoApprove: [STATUS_TOOL] };
    return [
      {
        path: join(folder(user), "hooks/agentbeacon.json"),
        text: `${JSON.stringify({ version: "v1", hooks }, null, 2)}\n`,
        holds: `hooks for ${events.map(({ trigger }) => trigger).join(", ")}`,
      },
      {
        path: join(folder(user), "settings/mcp.json"),
        settings: [{ kind: "server", at: ["mcpServers", SERVER_NAME], value: server }],
      },
      ...customAgents(user, version).map((path) => ({ path, settings })),
    ];
  },
  notes: (_user, version) => [
    ...(version && !atLeast(version, "3")
      ? [
          "Without --v3, this version runs hooks only in custom agents. Run `agentbeacon connect` again after you add one.",
        ]
      : []),
    "Kiro's permission dialogs show only through `agentbeacon acp -- kiro-cli acp`.",
  ],
};
