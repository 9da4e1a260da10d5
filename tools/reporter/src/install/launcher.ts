import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "@agentbeacon/contract";
import { readTextFile } from "@agentbeacon/contract/home";
import type { UserAccount } from "../agents/installer.ts";
import type { InstallPaths } from "../install-paths.ts";
import { pathOf } from "../paths.ts";
import { type InstalledFile, readInstalled } from "./installed.ts";
import { about, replaceFile } from "./settings-file.ts";

// The folder of launcher.sh, which says what it does with each file there.

/** All that hooks and the status tool need. The launcher runs its copy of them if the package is gone. */
const SPARE_FILES = ["courier.js", "inbox.js", "mcp.js", "opencode-plugin.js", "hook.cjs"];
const MOST_INSTALLS = 8;

function besideLauncher(home: string, name: string): string {
  return join(dirname(pathOf(home, "launcher")), name);
}

function keep(path: string, text: string): void {
  if (readTextFile(path) !== text) about(path, () => replaceFile(path, text));
}

/** This installation first, then the others that have connected with this home folder, as from a container. */
function installsWith({ userHome, paths: { node, dist, home } }: UserAccount): string {
  const own = [userHome, node, dist];
  const broken = [home, ...own].find((path) => path.includes("\n"));
  if (broken) throw new UserError(`the path ${JSON.stringify(broken)} has a line break in it. Rename that folder.`);
  const earlier = readTextFile(besideLauncher(home, "installs"))?.match(/.+\n.+\n.+\n/g) ?? [];
  // One whose package can be seen from here is this side's own, and is replaced.
  const others = earlier.filter((lines) => !existsSync(lines.split("\n")[2] ?? ""));
  return [`${own.join("\n")}\n`, ...others].slice(0, MOST_INSTALLS).join("");
}

/** Writes the launcher, and points it at this Node and this package. */
export function installLauncher(user: UserAccount): void {
  const { dist, home } = user.paths;
  const shipped = (name: string): string => about(join(dist, name), () => readFileSync(join(dist, name), "utf8"));
  keep(besideLauncher(home, "installs"), installsWith(user));
  keep(besideLauncher(home, "spare/package.json"), '{ "type": "module" }\n');
  for (const name of SPARE_FILES) keep(besideLauncher(home, `spare/${name}`), shipped(name));
  keep(pathOf(home, "launcher"), shipped("launcher.sh"));
  for (const name of ["node", "told"]) rmSync(besideLauncher(home, name), { force: true });
}

export function removeUnusedLauncher(home: string): void {
  if (Object.keys(readInstalled(home)).length === 0) rmSync(besideLauncher(home, ""), { recursive: true, force: true });
}

/** What the launcher would run now, or a sentence that says why it cannot. */
export function askLauncher(home: string, env: UserAccount["env"]): Pick<InstallPaths, "node" | "dist"> | string {
  const launcher = pathOf(home, "launcher");
  if (!existsSync(launcher)) return `The hooks run ${launcher}, which is gone.`;
  const { stdout, stderr, error } = spawnSync("/bin/sh", [launcher, "paths"], {
    env,
    encoding: "utf8",
    timeout: 30_000,
  });
  if (error) return `The hooks run ${launcher}, which fails: ${error.message}.`;
  const [node, dist] = stdout.split("\n");
  return node && dist
    ? { node, dist }
    : (/agentbeacon: (.*?\.) /.exec(stderr)?.[1] ?? "The launcher finds no program.");
}

export function isSpare(home: string, dist: string): boolean {
  return dist === besideLauncher(home, "spare");
}

/** Why the hooks in this file cannot start, if they cannot. */
export function whyHooksFail(
  { launched, site }: InstalledFile,
  home: string,
  env: UserAccount["env"],
): string | undefined {
  if (launched) {
    const found = askLauncher(home, env);
    return typeof found === "string" ? found : undefined;
  }
  const gone = [site.node, join(site.dist, "hook.cjs")].find((path) => !existsSync(path));
  return gone && `The hooks run ${gone}, which is gone.`;
}
