import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";
import { isInFront, jumpTo } from "../../src/jump/index.ts";
import { scriptFile, workShell } from "../run/support/shell.ts";

const HOOK = `printf '{"session_id":"%s","cwd":"%s","hook_event_name":"PermissionRequest","tool_name":"Bash"}' "$1" "$PWD"`;

/** A gateway, and a work machine on which `agent ID` is a Claude Code that stays at a dialog, through the real hook. */
export async function startPanes(env = {}) {
  const gateway = await startGateway();
  const shell = workShell({ ...gateway.machineEnv(), TERM: "xterm", LANG: "C.UTF-8", ...env });
  await shell.run(scriptFile("agent", `${HOOK} | CLAUDE_PID=$$ agentbeacon hook claude-code`, "read -r"));
  const home = gateway.machineEnv().AGENTBEACON_HOME;
  const own = (sessionId) => ({ agent: "claude-code", sessionId });
  return {
    gateway,
    shell,
    home,
    jump: (id) => jumpTo(home, own(id)),
    isInFront: (id) => isInFront(home, own(id)),
    onBoard: (...ids) =>
      expect
        .poll(async () => (await gateway.sessions()).map(({ sessionId }) => sessionId))
        .toEqual(expect.arrayContaining(ids)),
    /** A tmux server with one session, `work`, whose first pane runs `command`. */
    async startTmux(name, command) {
      const socket = join(shell.folder, name);
      const line = `tmux -f /dev/null -S '${socket}'`;
      const tmux = (...words) =>
        execFileSync("tmux", ["-u", "-S", socket, ...words], {
          encoding: "utf8",
          env: shell.env,
          cwd: shell.folder,
        }).trim();
      await shell.run(`${line} new-session -d -s work '${command}'`);
      onTestFinished(() => void spawnSync("tmux", ["-S", socket, "kill-server"]));
      return {
        tmux,
        line,
        /** The pane that its client shows. */
        shown: () => tmux("list-clients", "-F", "#{pane_id}"),
        async attach() {
          const client = shell.start(`exec -a xterm script -qfc "${line} attach" /dev/null`);
          await expect.poll(() => tmux("list-clients")).not.toBe("");
          return client;
        },
      };
    },
  };
}
