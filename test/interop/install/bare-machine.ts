import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { condaBin } from "../support/conda.ts";

export const PROJECT = fileURLToPath(new URL("../../../", import.meta.url));

const output = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: PROJECT, encoding: "utf8" }).trim();

/** Runs a program to its end, and throws with all that it printed unless it succeeds. */
export async function run([program, ...args]: string[], { input = "", ...options } = {}): Promise<string> {
  const running = promisify(execFile)(program, args, { maxBuffer: 64 << 20, ...options });
  running.child.stdin.on("error", () => running.child.stdin.destroy()).end(input);
  const { stdout } = await running.catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** What a fresh clone would hold, with the changes that are not yet committed. */
export function copyProject(folder: string, wanted = (_path: string) => true): void {
  for (const path of output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (path && wanted(path) && existsSync(join(PROJECT, path))) cpSync(join(PROJECT, path), join(folder, path));
  }
}

/** Makes that copy a git repository, to clone or to install from. */
export async function commitProject(folder: string, env: Record<string, string>): Promise<void> {
  copyProject(folder);
  const git = (...args: string[]) => run(["git", ...args], { cwd: folder, env });
  await git("init");
  await git("add", ".");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Snapshot");
}

/** How this machine's npm reaches its registry, and no more of its environment. */
function registryAccess() {
  const inherited = Object.entries(process.env).filter(([name]) => /^NODE_EXTRA_CA_CERTS$|_proxy$/i.test(name));
  const names = ["registry", "userconfig", "globalconfig", "cache"];
  const configured = output("npm", "config", "get", ...names)
    .split("\n")
    .map((line) => /^(\w+)=(.*)/.exec(line))
    .map(([, name, value]) => [`npm_config_${name}`, value]);
  return { ...Object.fromEntries([...inherited, ...configured]), npm_config_prefer_offline: "true" };
}

/**
 * The environment of a machine that has that Node and the named programs, and so no compiler, make or Python.
 * `env` is for the product; `npmEnv` also reaches the registry, and installs globally into the same PATH.
 */
export function bareMachine(root: string, node: number, programs: string[]) {
  const [bin, home] = [join(root, "bin"), join(root, "home")];
  for (const folder of [bin, home]) mkdirSync(folder, { recursive: true });
  for (const name of ["node", "npm"]) symlinkSync(join(condaBin(`nodejs=${node}`), name), join(bin, name));
  for (const name of programs) symlinkSync(output("sh", "-c", `command -v ${name}`), join(bin, name));
  const env = { PATH: bin, HOME: home };
  return { bin, home, env, npmEnv: { ...env, ...registryAccess(), npm_config_prefix: root } };
}
