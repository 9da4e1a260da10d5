import { AGENTS, type Agent } from "@agentbeacon/contract";
import type { UserAccount } from "../agents/installer.ts";
import { planInstall } from "../install/changes.ts";
import { connectAgent } from "../install/connect.ts";
import { titleOf } from "../install/describe.ts";
import { askVersions, type FoundAgent, installedAgents } from "../install/discover.ts";
import { type InstalledFile, readInstalled } from "../install/installed.ts";
import { askLauncher, isSpare, whyHooksFail } from "../install/launcher.ts";
import { pathOf } from "../paths.ts";
import { lastHookAt } from "../spool/state.ts";
import { ago, type Check, failure } from "./check.ts";

/** Whether the first release's entries are all still there. They work, so they are no fault. */
function hasDirectHooks(home: string, records: InstalledFile[]): boolean {
  const isInPlace = ({ file, launched }: InstalledFile): boolean => {
    const { before, after } = planInstall(home, file);
    return !launched && before === after;
  };
  return records.length > 0 && records.every(isInPlace);
}

/** `records` are the files that `connect` has written for the agent. */
function checkAgent(user: UserAccount, found: FoundAgent, records: InstalledFile[]): Check[] {
  const name = found.agent;
  const remedy = `Run \`agentbeacon connect --agent ${name}\`.`;
  const latest = records.find(({ launched }) => launched) ?? records.at(-1);
  const why = latest && whyHooksFail(latest, user.paths.home, user.env);
  if (why) return [{ name, state: "failed", detail: why, remedy }];

  const result = connectAgent(user, found, { dryRun: true });
  const title = titleOf(result);
  if (result.error) return [{ name, state: "failed", detail: result.error, remedy: `Mend that file. ${remedy}` }];
  const outdated = result.files.filter(({ action }) => action !== "keep").map(({ path }) => path);
  const isDirect = hasDirectHooks(user.paths.home, records);
  if (outdated.length > 0 && !isDirect) {
    const detail = `AgentBeacon's entries for ${title} are missing or out of date in ${outdated.join(" and ")}.`;
    return [
      latest
        ? { name, state: "failed", detail, remedy }
        : { name, state: "warning", detail: `${title} is not connected.`, remedy },
    ];
  }
  if (result.obstacles.length > 0) return result.obstacles.map((problem) => ({ name, state: "failed", ...problem }));
  if (isDirect) {
    const detail = `${title} has an earlier version's hooks, which are slower, and stop if Node or AgentBeacon moves.`;
    return [{ name, state: "warning", detail, remedy }];
  }

  const heardAt = lastHookAt(user.paths.home, name);
  if (heardAt) return [{ name, state: "ok", detail: `${title} is connected. Its last hook ran ${ago(heardAt)}.` }];
  return [
    {
      name,
      state: "warning",
      detail: `${title} is connected, but no hook has run yet.`,
      remedy: `Start it anew and give it a prompt. If this stays, see ${pathOf(user.paths.home, "log")}.`,
    },
  ];
}

/** The launcher's copy of the program keeps reports coming, but no upgrade reaches it. */
function checkSpare({ paths: { home }, env }: UserAccount): Check[] {
  const found = askLauncher(home, env);
  if (typeof found === "string" || !isSpare(home, found.dist)) return [];
  const detail = "The package that was connected is gone, so hooks run a copy of it.";
  return [{ name: "launcher", state: "warning", detail, remedy: "Run `agentbeacon connect`." }];
}

export async function checkAgents(user: UserAccount): Promise<Check[]> {
  try {
    const records = Object.values(readInstalled(user.paths.home));
    const recordsOf = (agent: Agent): InstalledFile[] => records.filter((record) => record.agent === agent);
    const installed = installedAgents(user);
    const found = await askVersions(
      user,
      AGENTS.filter((agent) => recordsOf(agent).length > 0 || installed.includes(agent)),
    );
    const checks = found.flatMap((one) => checkAgent(user, one, recordsOf(one.agent)));
    if (found.length > 0) return [...checkSpare(user), ...checks];
    return [{ name: "agents", state: "off", detail: "None is installed for this user." }];
  } catch (error) {
    return [failure("agents", error, "Then run `agentbeacon connect`.")];
  }
}
