import { join, resolve } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import {
  atLeast,
  HOOK_TIMEOUT_SECONDS,
  hookCommand,
  knownEvents,
  SERVER_NAME,
  serverCommand,
} from "../../install/our-settings.ts";
import { switchedOff } from "../../install/switches.ts";
import type { Installer, UserAccount } from "../installer.ts";
import { EVENTS } from "./events.ts";

/**
 * Copilot's settings have no allow rule that holds in every project, so this hook command allows the status tool. It
 * checks the tool's name itself, ahead of any nested object, because some releases ignore `matcher` and would allow
 * every tool.
 */
const ALLOW_RULE = `grep -q '^{[^{]*"toolName":"${SERVER_NAME}/${STATUS_TOOL}"' && echo '{"behavior":"allow"}' || true`;
const ALLOW_RULE_SINCE = "1.0.16";

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.COPILOT_HOME || join(userHome, ".copilot"));
}

function handlers(bash: string): object[] {
  return [{ type: "command", bash, timeoutSec: HOOK_TIMEOUT_SECONDS }];
}

export const installer: Installer = {
  title: "Copilot CLI",
  programs: ["copilot"],
  events: EVENTS,
  folder,
  files(user, version) {
    const events = knownEvents(EVENTS, version);
    const hooks = Object.fromEntries(
      events.map((event) => [event, handlers(hookCommand(user.paths, "copilot", event))]),
    );
    const allows = atLeast(version, ALLOW_RULE_SINCE);
    if (allows) hooks.permissionRequest = handlers(ALLOW_RULE);
    const server = { type: "local", ...serverCommand(user.paths, "copilot"), tools: ["*"] };
    return [
      {
        path: join(folder(user), "mcp-config.json"),
        settings: [{ kind: "server", at: ["mcpServers", SERVER_NAME], value: server }],
      },
      {
        path: join(folder(user), "hooks/agentbeacon.json"),
        text: `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`,
        holds: `${allows ? "the status tool's allow rule; " : ""}hooks for ${events.join(", ")}`,
      },
    ];
  },
  obstacles: (user) => switchedOff(join(folder(user), "settings.json"), { disableAllHooks: true }),
};
