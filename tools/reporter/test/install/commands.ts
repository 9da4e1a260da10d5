import { chmodSync } from "node:fs";
import { join } from "node:path";
import { cli } from "../../../../test/support/cli.ts";
import { workplace } from "./workplace.ts";

/** A scratch home for the built command. The only program on its PATH is a `claude` that tells its version. */
export function workMachine(files = {}) {
  const machine = workplace({ "bin/claude": "#!/bin/sh\necho '2.1.358 (Claude Code)'", ...files });
  chmodSync(machine.path("bin/claude"), 0o755);
  const { userHome, paths } = machine.user;
  const env = {
    HOME: userHome,
    PATH: machine.path("bin"),
    AGENTBEACON_HOME: paths.home,
    AGENTBEACON_PRESENCE: "0",
    AGENTBEACON_DESKTOP_NOTIFICATIONS: "0",
  };
  const run = (args, options = {}) => cli(args, { ...options, env: { ...env, ...options.env } });
  return {
    ...machine,
    home: paths.home,
    connectionFile: join(paths.home, "connection.json"),
    env,
    run,
    connect: ({ url, token }, ...more) => run(["connect", url, "--token", token, "--yes", ...more]),
    /** Claude Code's hook for a permission dialog. */
    hook: () =>
      run(["hook", "claude-code"], {
        input: JSON.stringify({ session_id: "s1", hook_event_name: "PermissionRequest", tool_name: "Edit" }),
      }),
  };
}
