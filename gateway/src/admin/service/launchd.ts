import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { shellLine } from "#client";
import { ask, comesTrue, demand, type Job, type Supervisor } from "./supervisor.ts";

const LABEL = "agentbeacon.gateway";

const logFile = (home: string): string => join(home, "gateway.log");
const string = (text: string): string =>
  `<string>${text.replace(/[&<>\r]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;
const variable = (name: string, value: string): string => `<key>${name}</key>${string(value)}`;
const homeEntry = (home: string): string => variable("AGENTBEACON_HOME", home);

function describe({ command, home, variables }: Job): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${[homeEntry(home), ...Object.entries(variables).map(([name, value]) => variable(name, value))].join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ProcessType</key>${string("Interactive")}
  <key>StandardOutPath</key>${string(logFile(home))}
  <key>StandardErrorPath</key>${string(logFile(home))}
</dict>
</plist>
`;
}

/** The gateway as a launchd agent on macOS. */
export function launchd(env: Environment): Supervisor {
  const domain = `gui/${userInfo().uid}`;
  const target = `${domain}/${LABEL}`;
  const file = join(env.HOME ?? homedir(), "Library/LaunchAgents", `${LABEL}.plist`);
  const print = (): ReturnType<typeof ask> => ask(env, "launchctl", "print", target);
  return {
    file,
    logCommand: (home) => shellLine(["tail", logFile(home)]),
    describe,
    homeEntry,
    runs: "whenever you are logged in at this Mac and it is awake",
    require() {
      const { ok, said } = ask(env, "launchctl", "print", domain);
      if (ok) return;
      throw new UserError(`launchd has no session for this user (${said}).\nLog in at the Mac's own screen first.`);
    },
    isRunning: () => /^\s*state = running$/m.test(print().said),
    start() {
      demand(env, "launchctl", "enable", target);
      demand(env, "launchctl", "bootstrap", domain, file);
    },
    async stop() {
      if (!print().ok) return;
      const { said } = ask(env, "launchctl", "bootout", target);
      // It may return while the job is still stopping, and until then launchd refuses to load it again.
      if (!(await comesTrue(() => !print().ok))) throw new UserError(`launchd did not stop the gateway: ${said}`);
    },
    forget() {},
    outlastLogout() {},
    fault: () => (print().ok ? null : "launchd has not loaded it.\nRun `agentbeacon service install`."),
  };
}
