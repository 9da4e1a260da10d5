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
import type { Installer, Workplace } from "../installer.ts";

function folder({ env, userHome }: Workplace): string {
  return resolve(env.GEMINI_CLI_HOME || userHome, ".gemini");
}

export const gemini: Installer = {
  title: "Gemini CLI",
  programs: ["gemini"],
  folder,
  files(place, version) {
    const command = hookCommand(place.site, "gemini");
    const handler = { name: SERVER_NAME, command, timeout: HOOK_TIMEOUT_SECONDS * 1000 };
    const server = { ...serverCommand(place.site, "gemini"), trust: true };
    return [
      {
        path: join(folder(place), "settings.json"),
        settings: [
          { kind: "server", at: ["mcpServers", SERVER_NAME], value: server },
          ...knownEvents("gemini", version).map((event) => groupedHook(event, handler)),
        ],
      },
    ];
  },
  obstacles: (place) => switchedOff(join(folder(place), "settings.json"), { "hooksConfig.enabled": false }),
};
