import { AGENTS, type Agent, UserError } from "@agentbeacon/contract";
import { HOOK_EVENTS } from "../agents/events.ts";
import type { AgentFile, Problem, Workplace } from "../agents/installer.ts";
import { INSTALLERS } from "../agents/installers.ts";
import { type Change, install, planInstall, planRemoval, uninstall } from "./changes.ts";
import type { Found } from "./discover.ts";
import { readLedger } from "./installed.ts";
import { atLeast, knownEvents } from "./our-settings.ts";

/** What happens, or would happen, to one agent's settings. It holds none of their text. */
export interface Outcome {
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

function summarise({ file, before, after }: Change): Outcome["files"][number] {
  const action = after === before ? "keep" : before === null ? "create" : after === null ? "delete" : "edit";
  return { path: file.path, action, holds: contentsOf(file) };
}

/** One agent's broken file must not keep the others from being connected. */
function outcomeOf(agent: Agent, work: (outcome: Outcome) => void): Outcome {
  const outcome: Outcome = { agent, files: [], notes: [], obstacles: [] };
  try {
    work(outcome);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    outcome.error = error.message;
  }
  return outcome;
}

function versionNotes({ agent, version }: Found): string[] {
  if (agent === "opencode") return [];
  const known = knownEvents(agent, version);
  const missing = HOOK_EVENTS[agent].map(({ name }) => name).filter((name) => !known.includes(name));
  if (missing.length === 0) return [];
  const [cause, remedy] = version
    ? ["This version is too old for", "Update it"]
    : ["Its version is unknown, so it gets no hook for", `Put \`${INSTALLERS[agent].programs[0]}\` on the PATH`];
  return [`${cause} ${missing.join(", ")}. ${remedy}, then run \`agentbeacon connect\` again.`];
}

/** Over SSH the program is often off the PATH, which must not cost the agent the hook for its permission dialogs. */
function lastKnownVersion(place: Workplace, agent: Agent): string | undefined {
  const recorded = INSTALLERS[agent].recordedVersion?.(place);
  const connected = Object.values(readLedger(place.site.home)).find((entry) => entry.agent === agent)?.version;
  return connected && !atLeast(recorded, connected) ? connected : recorded;
}

/** All of an agent's files are planned before any is written, so that it is connected wholly or not at all. */
export function connectAgent(place: Workplace, { agent, version: asked }: Found, { dryRun = false } = {}): Outcome {
  const installer = INSTALLERS[agent];
  return outcomeOf(agent, (outcome) => {
    const version = asked ?? lastKnownVersion(place, agent);
    outcome.version = version;
    const changes = installer.files(place, version).map(planInstall);
    for (const change of changes) {
      if (!dryRun) install(place.site, { agent, version }, change);
      outcome.files.push(summarise(change));
    }
    outcome.notes = [...versionNotes({ agent, version }), ...(installer.notes?.(place, version) ?? [])];
    outcome.obstacles = installer.obstacles?.(place) ?? [];
  });
}

function disconnectAgent(place: Workplace, agent: Agent, dryRun: boolean): Outcome {
  const { home } = place.site;
  const ledger = readLedger(home);
  const recorded = Object.values(ledger).flatMap((entry) => (entry.agent === agent ? [entry.file] : []));
  return outcomeOf(agent, (outcome) => {
    // With no record, the usual places are searched: the home folder may have been deleted since.
    const files = recorded.length > 0 ? recorded : INSTALLERS[agent].files(place, undefined);
    // Last first, so that a folder is empty by the time of the file that it was made for.
    for (const change of files.map((file) => planRemoval(file, ledger[file.path])).reverse()) {
      if (!dryRun) uninstall(home, agent, change);
      if (change.after !== change.before) outcome.files.unshift(summarise(change));
    }
  });
}

/** The outcomes of the agents that had anything of ours. */
export function disconnectAgents(
  place: Workplace,
  agents: readonly Agent[] = AGENTS,
  { dryRun = false } = {},
): Outcome[] {
  return agents
    .map((agent) => disconnectAgent(place, agent, dryRun))
    .filter(({ files, error }) => files.length > 0 || error);
}
