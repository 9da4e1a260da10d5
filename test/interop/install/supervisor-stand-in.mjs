// Stands in for systemctl, loginctl and launchctl, which would act on the machine that runs the tests. The files that it
// is given are read by systemd's own parser and by libplist, and it starts what they found there. Its state is in $HOME.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { HOME } = process.env;
const [tool, ...words] = process.argv.slice(2).filter((word) => !word.startsWith("--"));
const state = (name) => join(HOME, `stand-in.${name}`);
const has = (name) => existsSync(state(name));
const set = (name, text = "") => writeFileSync(state(name), text);
const unset = (name) => rmSync(state(name), { force: true });
const pid = () => Number(readFileSync(state("pid"), "utf8"));
const isRunning = () => has("pid") && /^[^Z]/.test(spawnSync("/bin/ps", ["-o", "stat=", String(pid())]).stdout);

function exit(code, text = "") {
  console[code ? "error" : "log"](text);
  process.exit(code);
}

function start([program, ...args], variables) {
  const log = openSync(state("log"), "a");
  const child = spawn(program, args, {
    env: { HOME, ...variables },
    cwd: "/",
    detached: true,
    stdio: ["ignore", log, log],
  });
  child.unref();
  set("pid", String(child.pid));
}

async function stop() {
  if (isRunning()) process.kill(pid());
  while (isRunning()) await sleep(20);
  unset("pid");
}

function startUnit() {
  const verify = (more) =>
    spawnSync(
      "/usr/bin/systemd-analyze",
      ["--user", "verify", join(HOME, ".config/systemd/user/agentbeacon.service")],
      {
        env: { HOME, XDG_RUNTIME_DIR: HOME, ...more },
        encoding: "utf8",
      },
    );
  const { status, stderr } = verify({});
  if (status !== 0 || stderr) exit(1, stderr);
  const dump = verify({ SYSTEMD_LOG_LEVEL: "debug" }).stdout;
  const line = /Command Line: (.*)/.exec(dump)[1];
  const args = execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);
  const variables = [...dump.matchAll(/\tEnvironment: (\w+)=(.*)/g)].map(([, name, value]) => [name, value]);
  // systemd expands variables only as it starts the command.
  start(
    args.map((word) => word.replace(/\$(\$|\{\w+\})/g, (_, name) => (name === "$" ? "$" : ""))),
    Object.fromEntries(variables),
  );
}

function startAgent(file) {
  const xml = execFileSync("/usr/bin/plistutil", ["-f", "xml"], {
    input: execFileSync("/usr/bin/plistutil", ["-f", "bin", "-i", file]),
    encoding: "utf8",
  });
  const plain = (text) => text.replace(/&(\w+);/g, (_, name) => ({ amp: "&", lt: "<", gt: ">" })[name]);
  const stringsAfter = (key) =>
    new RegExp(`<key>${key}</key>(.*?)</(array|dict)>`, "s")
      .exec(xml)[1]
      .match(/(?<=<(key|string)>)[^<]*/g)
      .map(plain);
  const pairs = stringsAfter("EnvironmentVariables");
  start(
    stringsAfter("ProgramArguments"),
    Object.fromEntries(pairs.flatMap((name, index) => (index % 2 ? [] : [[name, pairs[index + 1]]]))),
  );
}

const ACTIONS = {
  "systemctl show-environment": () => has("no-bus") && exit(1, "Failed to connect to bus: No medium found"),
  "systemctl daemon-reload": () => {},
  "systemctl is-active": () => exit(isRunning() ? 0 : 3),
  "systemctl is-enabled": () => exit(has("enabled") ? 0 : 1),
  "systemctl enable": () => set("enabled"),
  "systemctl disable": () => stop().then(() => unset("enabled")),
  "systemctl stop": stop,
  "systemctl restart": () => stop().then(startUnit),
  "loginctl enable-linger": () =>
    has("no-linger") ? exit(1, "Could not enable linger: Access denied") : set("linger"),
  "loginctl show-user": () => exit(0, `Linger=${has("linger") ? "yes" : "no"}`),
  "launchctl enable": () => {},
  "launchctl bootstrap": () => (has("pid") ? exit(5, "Bootstrap failed: 5: Input/output error") : startAgent(words[2])),
  "launchctl bootout": stop,
  "launchctl print": () =>
    /^gui\/\d+$/.test(words[1]) || exit(has("pid") ? 0 : 113, `\tstate = ${isRunning() ? "running" : "not running"}`),
};
await ACTIONS[`${tool} ${words[0]}`]();
