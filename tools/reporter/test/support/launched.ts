import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { readTextFile } from "@agentbeacon/contract/home";
import { expect, onTestFinished } from "vitest";
import { COMMAND, scratchFolder } from "../../../../test/support/cli.ts";
import { firstSpool, pathIn, pathOf } from "../../src/paths.ts";
import { readSpoolState } from "../../src/spool/state.ts";
import { killCouriers } from "./workstation.ts";

const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));

export async function runProgram(program, args, env, input = "") {
  const child = spawn(program, args, { env, stdio: [input ? "pipe" : "ignore"] });
  child.stdin?.end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { code, stdout, stderr };
}

export const QUIET = { code: 0, stdout: "", stderr: "" };

export const event = (name, fields = {}) => ({
  session_id: "s1",
  cwd: "/home/dev/shop",
  hook_event_name: name,
  ...fields,
});
export const bash = (name, command, fields = {}) =>
  event(name, { tool_name: "Bash", tool_input: { command }, ...fields });

/** A user with a copy of the package, whose hooks are run as Claude Code runs them. This process stands in for it. */
export function launchedMachine({ claudeFolder = undefined } = {}) {
  const root = scratchFolder();
  const userHome = join(root, "user");
  const [home, app, bin, temp] = [".agentbeacon", "app", "bin", "tmp"].map((name) => join(userHome, name));
  for (const folder of [bin, temp]) mkdirSync(folder, { recursive: true });
  cpSync(dirname(COMMAND), join(app, "dist"), { recursive: true });
  cpSync(join(ROOT, "package.json"), join(app, "package.json"));
  symlinkSync(join(ROOT, "node_modules"), join(app, "node_modules"));
  if (claudeFolder) symlinkSync(claudeFolder, join(userHome, ".claude"));
  writeFileSync(join(bin, "claude"), "#!/bin/sh\necho 2.1.358", { mode: 0o755 });
  onTestFinished(() => {
    killCouriers(home);
    // In one step, since a spare courier that is still starting would write into a folder that is half deleted.
    renameSync(userHome, join(root, "gone"));
  });

  const env = {
    HOME: userHome,
    PATH: bin,
    TMPDIR: temp,
    CLAUDE_PID: String(process.pid),
    CLAUDE_CODE_SESSION_ATTENDED: "1",
    AGENTBEACON_HOME: home,
    AGENTBEACON_PRESENCE: "off",
    AGENTBEACON_DESKTOP_NOTIFICATIONS: "off",
  };
  const launcher = pathOf(home, "launcher");
  const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "utf8")));
  const starts = join(userHome, "node-starts");
  const machine = {
    userHome,
    home,
    app,
    bin,
    env,
    launcher,
    /** The program that stands for /bin/sh. */
    shell: "/bin/sh",
    run: (...args) => runProgram(process.execPath, [join(app, "dist/agentbeacon.cjs"), ...args], env),
    async connect({ url, token }, agent = "claude-code", ...options) {
      const connected = await machine.run("connect", url, "--token", token, "--yes", "--agent", agent, ...options);
      expect(connected).toMatchObject({ code: 0 });
      return connected.stdout;
    },
    async doctor() {
      const { checks } = JSON.parse((await machine.run("doctor", "--no-test-alert", "--json")).stdout);
      return Object.fromEntries(checks.map((check) => [check.name, check]));
    },
    command(name = "Stop") {
      const { hooks } = JSON.parse(readFileSync(join(userHome, ".claude/settings.json"), "utf8"));
      return (hooks[name] ?? hooks.Stop)[0].hooks[0].command;
    },
    hook: (payload, more = {}) =>
      runProgram(
        machine.shell,
        ["-c", machine.command(payload.hook_event_name).replaceAll("/bin/sh", machine.shell)],
        { ...env, ...more },
        typeof payload === "string" ? payload : JSON.stringify(payload),
      ),
    /** As if `connect` had run with this Node. */
    setNode: (node) => edit(join(dirname(launcher), "installs"), (lines) => lines.replace(/\n.*/, `\n${node}`)),
    /** From now on, `nodeStarts` counts the hooks that start Node. */
    countNodeStarts() {
      writeFileSync(
        join(bin, "counted"),
        `#!/bin/sh\n[ "$2" = claude-code ] || [ "$2" = codex ] && echo >> '${starts}'\nexec '${process.execPath}' "$@"`,
        {
          mode: 0o755,
        },
      );
      machine.setNode(join(bin, "counted"));
    },
    nodeStarts: () => readTextFile(starts)?.length ?? 0,
    /** How long a hook waits for the courier. On a busy machine the real time would now and then be too short. */
    setPatience: (seconds) => edit(launcher, (script) => script.replace(/(?<=^ {2}await_answer )\S+/m, seconds)),
    courier: () => readSpoolState(firstSpool(home)).courierPid,
    /** The folder of the courier's pipes, once it takes hooks. */
    async pipes() {
      const pointer = () => (readTextFile(pathIn(firstSpool(home), "pipes")) ?? "").trim().split(" ");
      const isOpen = ([pid, , folder]) =>
        Number(pid) === machine.courier() && existsSync(folder) && !existsSync(join(folder, "stalled"));
      await expect.poll(() => isOpen(pointer())).toBe(true);
      return pointer()[2];
    },
    log: () => readTextFile(pathOf(home, "log")) ?? "",
  };
  return machine;
}
