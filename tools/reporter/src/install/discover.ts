import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { AGENTS, type Agent, UserError } from "@agentbeacon/contract";
import { connectionFile, type SavedConnection } from "#client";
import { readJson } from "#files";
import type { UserAccount } from "../agents/installer.ts";
import { INSTALLERS } from "../agents/installers.ts";
import { ownInstallPaths } from "../install-paths.ts";
import { lastingPath } from "./our-settings.ts";

/** Gemini CLI and Copilot CLI unpack themselves first, which is slow on a small or busy machine. */
const VERSION_TIMEOUT_MS = 30_000;

export interface FoundAgent {
  agent: Agent;
  version: string | undefined;
}

export function thisUser(): UserAccount {
  const paths = ownInstallPaths();
  const answers = readJson<SavedConnection>(connectionFile(paths.home))?.answers;
  return { env: process.env, userHome: homedir(), answers, paths: { ...paths, node: lastingPath(paths.node) } };
}

/** The agents that `--agent` names, by name or by program, repeated or with commas. */
export function namedAgents(words: string[] = []): Agent[] {
  const named = words
    .flatMap((word) => word.split(","))
    .map((word) => {
      const name = word.trim().toLowerCase();
      const agent = AGENTS.find((known) => known === name || INSTALLERS[known].programs.includes(name));
      if (!agent) throw new UserError(`"${word}" is not a known agent. Choose from: ${AGENTS.join(", ")}.`);
      return agent;
    });
  return [...new Set(named)];
}

function programOf({ env, userHome }: UserAccount, agent: Agent): string | undefined {
  // Installers put programs in ~/.local/bin, which a command run over SSH often lacks on its PATH.
  const folders = [...(env.PATH ?? "").split(delimiter).filter(isAbsolute), join(userHome, ".local/bin")];
  return INSTALLERS[agent].programs
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path) && statSync(path).isFile());
}

/** A program that fails or hangs has an unknown version, which `connect` and `doctor` say. */
function versionOf(program: string, { env }: UserAccount): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, ["--version"], { env, timeout: VERSION_TIMEOUT_MS, killSignal: "SIGKILL" }, (error, stdout) =>
      resolve(error ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0]),
    ).stdin?.end();
  });
}

export function installedAgents(user: UserAccount): Agent[] {
  return AGENTS.filter((agent) => existsSync(INSTALLERS[agent].folder(user)) || programOf(user, agent));
}

export function askVersions(user: UserAccount, agents: Agent[]): Promise<FoundAgent[]> {
  return Promise.all(
    agents.map(async (agent) => {
      const program = programOf(user, agent);
      return { agent, version: program && (await versionOf(program, user)) };
    }),
  );
}
