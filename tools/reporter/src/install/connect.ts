import { AGENTS, type Agent, UserError } from "@agentbeacon/contract";
import type { AgentFile, Change, Problem, UserAccount } from "../agents/installer.ts";
import { INSTALLERS } from "../agents/installers.ts";
import { install, planInstall, planRemoval, uninstall } from "./changes.ts";
import type { FoundAgent } from "./discover.ts";
import { readInstalled } from "./installed.ts";
import { atLeast, knownEvents } from "./our-settings.ts";
import { launchersIn } from "./sharing.ts";

/** What happens, or would happen, to one agent's settings. It holds none of their text. */
export interface AgentResult {
  agent: Agent;
  version?: string | undefined;
  files: { path: string; action: "create" | "edit" | "delete" | "keep"; holds: string }[];
  notes: string[];
  obstacles: Problem[];
  /** Why the agent's settings are left alone. */
  error?: string;
}

function contentsOf(file: AgentFile): string {
  if ("text" in file) return file.holds;
  const of = (...kinds: string[]): string[] =>
    file.settings.filter(({ kind }) => kinds.includes(kind)).map(({ at }) => at.at(-1) ?? "");
  return [
    ...(of("server").length > 0 ? ["the MCP server"] : []),
    ...(of("rule", "key").length > 0 ? ["the status tool's allow rule"] : []),
    ...(of("hook").length > 0 ? [`hooks for ${of("hook").join(", ")}`] : []),
  ].join("; ");
}

function summarise({ file, before, after }: Change): AgentResult["files"][number] {
  const action = after === before ? "keep" : before === null ? "create" : after === null ? "delete" : "edit";
  return { path: file.path, action, holds: contentsOf(file) };
}

/** One agent's broken file must not keep the others from being connected. */
function resultOf(agent: Agent, work: (result: AgentResult) => void): AgentResult {
  const result: AgentResult = { agent, files: [], notes: [], obstacles: [] };
  try {
    work(result);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    result.error = error.message;
  }
  return result;
}

function versionNotes({ agent, version }: FoundAgent): string[] {
  const { events } = INSTALLERS[agent];
  const known = knownEvents(events, version);
  const missing = events.map(({ name }) => name).filter((name) => !known.includes(name));
  if (missing.length === 0) return [];
  const [cause, remedy] = version
    ? ["This version is too old for", "Update it"]
    : ["Its version is unknown, so it gets no hook for", `Put \`${INSTALLERS[agent].programs[0]}\` on the PATH`];
  return [`${cause} ${missing.join(", ")}. ${remedy}, then run \`agentbeacon connect\` again.`];
}

/**
 * The version to use when the agent's program is not on the PATH, as often over SSH. With no version, the hook for
 * permission dialogs would be left out.
 */
function lastKnownVersion(user: UserAccount, agent: Agent): string | undefined {
  const recorded = INSTALLERS[agent].recordedVersion?.(user);
  const connected = Object.values(readInstalled(user.paths.home)).find((record) => record.agent === agent)?.version;
  return connected && !atLeast(recorded, connected) ? connected : recorded;
}

/** All of an agent's files are planned before any is written, so that it is connected wholly or not at all. */
export function connectAgent(
  user: UserAccount,
  { agent, version: asked }: FoundAgent,
  { dryRun = false } = {},
): AgentResult {
  const installer = INSTALLERS[agent];
  return resultOf(agent, (result) => {
    const version = asked ?? lastKnownVersion(user, agent);
    result.version = version;
    const changes = installer.files(user, version).map((file) => planInstall(user.paths.home, file));
    const { home } = user.paths;
    const installed = readInstalled(home);
    const unwanted = (installer.unwanted?.(user) ?? []).filter(({ path }) => path in installed);
    const removals = unwanted.map((file) => planRemoval(home, file, installed[file.path])).reverse();
    if (!dryRun) {
      for (const change of changes) install(user.paths, { agent, version }, change);
      for (const change of removals) uninstall(home, agent, change);
    }
    result.files = [...changes, ...removals].map(summarise);
    result.notes = [...versionNotes({ agent, version }), ...(installer.notes?.(user, version, changes) ?? [])];
    result.obstacles = installer.obstacles?.(user) ?? [];
  });
}

function disconnectAgent(user: UserAccount, agent: Agent, dryRun: boolean): AgentResult {
  const { home } = user.paths;
  const installed = readInstalled(home);
  const recorded = Object.values(installed).flatMap((record) => (record.agent === agent ? [record.file] : []));
  return resultOf(agent, (result) => {
    // With no record, the usual places are searched: the home folder may have been deleted since.
    const files = recorded.length > 0 ? recorded : INSTALLERS[agent].files(user, undefined);
    // Remove in reverse order, so that a folder made for the first file is empty when that file's turn comes.
    for (const change of files.map((file) => planRemoval(home, file, installed[file.path])).reverse()) {
      if (!dryRun) uninstall(home, agent, change);
      if (change.after === change.before) continue;
      result.files.unshift(summarise(change));
      const others = launchersIn(change.file, change.after).join(" and ");
      if (others) result.notes.push(`The entries in ${change.file.path} stay for ${others}. Disconnect there too.`);
    }
  });
}

/** The results of the agents that had anything of ours. */
export function disconnectAgents(
  user: UserAccount,
  agents: readonly Agent[] = AGENTS,
  { dryRun = false } = {},
): AgentResult[] {
  return agents
    .map((agent) => disconnectAgent(user, agent, dryRun))
    .filter(({ files, error }) => files.length > 0 || error);
}
