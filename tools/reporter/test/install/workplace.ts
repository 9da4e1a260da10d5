import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { connectAgent, disconnectAgents } from "../../src/install/connect.ts";
import { installLauncher } from "../../src/install/launcher.ts";
import { readSettings } from "../../src/install/settings-file.ts";

/** Everything under a folder: each file's text, and each folder as null. */
export function contentsOf(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return Object.fromEntries(
    names.map((name) => {
      const path = join(folder, name);
      return [name, lstatSync(path).isDirectory() ? null : readFileSync(path, "utf8")];
    }),
  );
}

/** Installs the real launcher, for a package whose other files hold these texts or nothing. Returns its folder. */
export function fakePackage(user, files = {}) {
  const dist = join(dirname(user.userHome), "package #1");
  const launcher = readFileSync(new URL("../../src/install/launcher.sh", import.meta.url), "utf8");
  const empty = { "hook.cjs": "", "courier.js": "", "inbox.js": "", "mcp.js": "", "opencode-plugin.js": "" };
  const all = { ...empty, "package.json": '{ "type": "module" }', "launcher.sh": launcher, ...files };
  mkdirSync(dist);
  for (const [name, text] of Object.entries(all)) writeFileSync(join(dist, name), text);
  Object.assign(user.paths, { node: process.execPath, dist });
  installLauncher(user);
  return dist;
}

/** A scratch home with these files in it, connected and disconnected in process. */
export function workplace(files: Record<string, string | Buffer> = {}) {
  const root = mkdtempSync(join(tmpdir(), "agentbeacon-install-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const userHome = join(root, "home");
  const paths = { node: "/usr/bin/node", dist: "/opt/agentbeacon/dist", home: join(root, "data") };
  const user = { env: {} as Record<string, string>, userHome, paths };
  const path = (name: string) => join(userHome, name);
  function write(name: string, text: string | Buffer) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  }
  mkdirSync(userHome);
  for (const [name, text] of Object.entries(files)) write(name, text);
  return {
    root,
    user,
    path,
    write,
    text: (name: string) => readFileSync(path(name), "utf8"),
    settings: (name: string) => readSettings(path(name)),
    contents: () => contentsOf(userHome),
    connect: (agent, version = "9.0.0") => connectAgent(user, { agent, version }),
    disconnect: (...agents) => disconnectAgents(user, agents.length > 0 ? agents : undefined),
  };
}
