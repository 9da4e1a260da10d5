import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { agentBin, REAL_AGENTS, type RealAgentName } from "./agents.ts";
import { startModel } from "./model.ts";
import { startNamespace } from "./namespace.ts";
import { openTerminal } from "./terminal.ts";

const COMMAND = fileURLToPath(new URL("../../../dist/agentbeacon.cjs", import.meta.url));

export type Machine = Awaited<ReturnType<typeof startMachine>>;
type Variables = Record<string, string>;

/**
 * A work machine with real agents and `agentbeacon` on its PATH: a scratch home, a cleared environment, dummy keys, a
 * scripted model, and no network but the ports that `expose` lets through.
 */
export async function startMachine(...agents: RealAgentName[]) {
  const bins = agents.map((name) => agentBin(name));
  // Codex refuses a home inside the temp folder.
  const root = mkdtempSync("/var/tmp/agentbeacon-");
  const [home, bin, temp] = ["home", "bin", "tmp"].map((name) => join(root, name));
  const project = join(home, "shop");
  for (const folder of [project, bin, temp]) mkdirSync(folder, { recursive: true });
  symlinkSync(process.execPath, join(bin, "node"));
  symlinkSync(COMMAND, join(bin, "agentbeacon"));

  const model = await startModel();
  const namespace = await startNamespace();
  await namespace.expose(model.url);

  const place = { home, project, modelUrl: model.url };
  const env: Variables = {
    HOME: home,
    PATH: [bin, ...bins, "/usr/bin", "/bin"].join(":"),
    TMPDIR: temp,
    TMUX_TMPDIR: temp,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
  };

  /** A file in the home folder. An object is written as JSON. */
  function write(path: string, content: string | object) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
  }

  /** Starts a command in the project. The child is `nsenter`, which passes on streams and the exit code but no signal. */
  function start(command: string[], variables: Variables = {}): ChildProcessWithoutNullStreams {
    const [program, ...words] = namespace.enter(command, project);
    return spawn(program, words, { env: { ...env, ...variables } });
  }

  async function run(command: string[], variables: Variables = {}) {
    const child = start(command, variables);
    child.stdin.end();
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, stderr };
  }

  for (const name of agents) {
    Object.assign(env, REAL_AGENTS[name].env(place));
    for (const [path, content] of Object.entries(REAL_AGENTS[name].files(place))) write(path, content);
  }
  await run(["git", "init", "--quiet", "--initial-branch=fix-checkout"]);

  return {
    home,
    project,
    model,
    write,
    start,
    run,
    expose: namespace.expose,
    /** Puts a folder of programs first on the PATH, such as another release of an agent. */
    prefer(folder: string) {
      env.PATH = `${folder}:${env.PATH}`;
    },
    terminal: (command: string[], variables: Variables = {}) => openTerminal((words) => run(words, variables), command),
    /** A real `agentbeacon connect`, to a gateway on this machine's 127.0.0.1. */
    async connect(url: string, token: string, ...options: string[]) {
      await namespace.expose(url);
      const chosen = [...agents.flatMap((name) => ["--agent", name]), ...options];
      const { code, stdout, stderr } = await run(["agentbeacon", "connect", url, "--token", token, "--yes", ...chosen]);
      if (code !== 0) throw new Error(`connect exited with ${code}:\n${stdout}${stderr}`);
      return stdout;
    },
    async stop() {
      await namespace.stop();
      model.stop();
      rmSync(root, { recursive: true });
    },
  };
}
