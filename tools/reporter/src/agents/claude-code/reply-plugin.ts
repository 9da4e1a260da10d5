// The plugin by which a reply enters a running Claude Code as the person's own message. A hook cannot do that.
import { join } from "node:path";
import { launchCommand } from "../../install/our-settings.ts";
import type { InstallPaths } from "../../install-paths.ts";
import type { OwnFile } from "../installer.ts";

const NAME = "agentbeacon-replies";

/** A plugin has no access to Node, so a child process reads its inbox: answering/inbox-main.ts. */
function moduleText(paths: InstallPaths): string {
  return `// Written by \`agentbeacon connect --answers all\`, and removed when that is turned off.
const argv = ["/bin/sh", "-c", ${JSON.stringify(launchCommand(paths, "inbox", "claude-code"))}];

let isInteractive = false;
let isBusy = false;
let inbox;

async function listen($, sessionId) {
  const own = { sessionId, pieces: $.process.spawn({ argv, input: JSON.stringify({ sessionId }) }) };
  void inbox?.pieces.return();
  inbox = own;
  let unread = "";
  try {
    for await (const { stream, text } of own.pieces) {
      const lines = (unread + (stream === "stdout" ? text : "")).split("\\n");
      unread = lines.pop();
      for (const line of lines) {
        // A reply is for the turn that had ended. After a prompt in the terminal it is too late.
        if (isBusy || (await $.session.id()) !== sessionId) continue;
        await $.prompt.submit({ text: JSON.parse(line), asUser: true });
      }
    }
  } finally {
    if (inbox === own) inbox = undefined;
  }
}

export const register = (on) => {
  on("session.start", ($, event, next) => {
    isInteractive = event.isInteractive;
    return next(event);
  });
  on("turn.start", ($, event, next) => {
    if (!event.agentId) isBusy = true;
    return next(event);
  });
  on("turn.complete", async ($, event, next) => {
    if (!isInteractive || event.agentId) return next(event);
    isBusy = false;
    const sessionId = await $.session.id();
    if (inbox?.sessionId !== sessionId) {
      listen($, sessionId).catch((error) => $.process.run(argv, { stdin: JSON.stringify({ fault: String(error) }) }));
    }
    return next(event);
  });
};
`;
}

export function replyPlugin(claudeFolder: string, paths: InstallPaths): OwnFile[] {
  const folder = join(claudeFolder, "skills", NAME);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const manifest = { name: NAME, version: "1.0.0", description: "Takes replies from AgentBeacon's dashboard." };
  return [
    {
      path: join(folder, ".claude-plugin/plugin.json"),
      text: json(manifest),
      holds: "the name of the plugin for replies",
    },
    {
      path: join(folder, "hooks/hooks.json"),
      text: json({ modules: ["./register.ts"] }),
      holds: "its list of modules",
    },
    { path: join(folder, "hooks/register.ts"), text: moduleText(paths), holds: "its code" },
  ];
}
