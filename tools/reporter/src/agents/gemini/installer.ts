import { join, resolve } from "node:path";
import {
  groupedHook,
  HOOK_TIMEOUT_SECONDS,
  hookCommand,
  knownEvents,
  SERVER_NAME,
  serverCommand,
} from "../../install/our-settings.ts";
import { switchedOff } from "../../install/switches.ts";
import type { Installer, UserAccount } from "../installer.ts";
import { EVENTS } from "./events.ts";

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.GEMINI_CLI_HOME || userHome, ".gemini");
}

export const installer: Installer = {
  title: "Gemini CLI",
  programs: ["gemini"],
  events: EVENTS,
  folder,
  files(user, version) {
    const command = hookCommand(user.paths, "gemini");
    const handler = { name: SERVER_NAME, command, timeout: HOOK_TIMEOUT_SECONDS * 1000 };
    const server = { ...serverCommand(user.paths, "gemini"), trust: true };
    return [
      {
        path: join(folder(user), "settings.json"),
        settings: [
          { kind: "server", at: ["mcpServers", SERVER_NAME], value: server },
          ...knownEvents(EVENTS, version).map((event) => groupedHook(event, handler)),
        ],
      },
    ];
  },
  obstacles: (user) => switchedOff(join(folder(user), "settings.json"), { "hooksConfig.enabled": false }),
};
