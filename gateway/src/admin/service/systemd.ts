import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { ask, demand, type Job, type Supervisor } from "./supervisor.ts";

const UNIT = "agentbeacon.service";

/** systemd reads JSON's escapes within double quotes, and takes % for a placeholder everywhere. */
const quoted = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");

const variable = (name: string, value: string): string => `Environment=${quoted(`${name}=${value}`)}`;
const homeEntry = (home: string): string => variable("AGENTBEACON_HOME", home);

function describe({ command, home, variables }: Job): string {
  const words = ["-c", 'exec "$@"', "sh", ...command].map((word) => quoted(word).split("$").join("$$"));
  return `# Written by \`agentbeacon service install\`. Settings go in the home folder's .env.
[Unit]
Description=AgentBeacon gateway
# It never gives up: a disk that was full, or an address that came late, may be fine on the next try.
StartLimitIntervalSec=0

[Service]
Type=exec
# Through sh, because systemd refuses a program whose path holds a quote or a backslash.
ExecStart=/bin/sh ${words.join(" ")}
${[homeEntry(home), ...Object.entries(variables).map(([name, value]) => variable(name, value))].join("\n")}
SyslogIdentifier=agentbeacon
Restart=always
RestartSec=5
TimeoutStopSec=20
UMask=0077
NoNewPrivileges=yes

[Install]
WantedBy=default.target
`;
}

/** The gateway as a unit of the user's own systemd. */
export function systemd(env: Environment): Supervisor {
  const { username } = userInfo();
  const succeeds = (...args: string[]): boolean => ask(env, "systemctl", "--user", ...args).ok;
  const systemctl = (...args: string[]): void => demand(env, "systemctl", "--user", ...args);
  let refusal = "";
  const file = join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), ".config"), "systemd/user", UNIT);
  return {
    file,
    logCommand: () => "journalctl --user-unit agentbeacon",
    describe,
    homeEntry,
    runs: "from boot, also while you are logged out",
    require() {
      const { ok, said } = ask(env, "systemctl", "--user", "show-environment");
      if (ok) return;
      throw new UserError(
        `systemd does not run for this user (${said}).\n` +
          "Log in as this user, not through su or sudo. Where there is no systemd, have the system's own init or " +
          "Docker run `agentbeacon serve`.",
      );
    },
    isRunning: () => succeeds("is-active", UNIT),
    start() {
      systemctl("daemon-reload");
      // By its path, since systemd may not have this shell's XDG_CONFIG_HOME.
      systemctl("enable", file);
      systemctl("restart", UNIT);
    },
    stop: async () => systemctl("disable", "--now", UNIT),
    forget: () => systemctl("daemon-reload"),
    outlastLogout() {
      const { ok, said } = ask(env, "loginctl", "--no-ask-password", "enable-linger", username);
      refusal = ok ? "" : ` (${said})`;
    },
    fault() {
      if (!succeeds("is-enabled", UNIT)) return "it is disabled.\nRun `agentbeacon service install`.";
      if (ask(env, "loginctl", "show-user", username, "--property=Linger").said === "Linger=yes") return null;
      return (
        `it stops when you log out, and does not start at boot, because lingering is off${refusal}.\n` +
        `Run \`sudo loginctl enable-linger ${username}\`.`
      );
    },
  };
}
