import { AGENTS } from "@agentbeacon/contract";
import type { UserAccount } from "../agents/installer.ts";
import { connectAgent } from "../install/connect.ts";
import { titleOf } from "../install/describe.ts";
import { askVersions, type FoundAgent, installedAgents } from "../install/discover.ts";
import { missingHookFile, readInstalled } from "../install/installed.ts";
import type { InstallPaths } from "../install-paths.ts";
import { pathOf } from "../paths.ts";
import { lastHookAt } from "../spool/state.ts";
import { ago, type Check, failure } from "./check.ts";

/** `paths` is what the agent was connected with. It may name another Node than this one, which is no fault. */
function checkAgent(user: UserAccount, found: FoundAgent, paths: InstallPaths | undefined): Check[] {
  const name = found.agent;
  const remedy = `Run \`agentbeacon connect --agent ${name}\`.`;
  const gone = paths && missingHookFile(paths);
  if (gone) return [{ name, state: "failed", detail: `Its hooks run ${gone}, which is gone.`, remedy }];

  const result = connectAgent({ ...user, paths: paths ?? user.paths }, found, { dryRun: true });
  const title = titleOf(result);
  if (result.error) return [{ name, state: "failed", detail: result.error, remedy: `Mend that file. ${remedy}` }];
  const outdated = result.files.filter(({ action }) => action !== "keep").map(({ path }) => path);
  if (outdated.length > 0) {
    const detail = `AgentBeacon's entries for ${title} are missing or out of date in ${outdated.join(" and ")}.`;
    return [
      paths
        ? { name, state: "failed", detail, remedy }
        : { name, state: "warning", detail: `${title} is not connected.`, remedy },
    ];
  }
  if (result.obstacles.length > 0) return result.obstacles.map((problem) => ({ name, state: "failed", ...problem }));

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

export async function checkAgents(user: UserAccount): Promise<Check[]> {
  try {
    const connected = new Map(Object.values(readInstalled(user.paths.home)).map(({ agent, site }) => [agent, site]));
    const installed = installedAgents(user);
    const found = await askVersions(
      user,
      AGENTS.filter((agent) => connected.has(agent) || installed.includes(agent)),
    );
    if (found.length > 0) return found.flatMap((one) => checkAgent(user, one, connected.get(one.agent)));
    return [{ name: "agents", state: "off", detail: "None is installed for this user." }];
  } catch (error) {
    return [failure("agents", error, "Then run `agentbeacon connect`.")];
  }
}
