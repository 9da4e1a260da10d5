import { AGENTS } from "@agentbeacon/contract";
import type { Workplace } from "../agents/installer.ts";
import { connectAgent } from "../install/connect.ts";
import { titleOf } from "../install/describe.ts";
import { askVersions, type Found, installedAgents } from "../install/discover.ts";
import { missingHookFile, readLedger } from "../install/installed.ts";
import type { Site } from "../install-paths.ts";
import { pathOf } from "../paths.ts";
import { lastHookAt } from "../spool/state.ts";
import { ago, type Check, failure } from "./check.ts";

/** `site` is what the agent was connected with. That may be another Node than this one, and is none the worse for it. */
function checkAgent(place: Workplace, found: Found, site: Site | undefined): Check[] {
  const name = found.agent;
  const remedy = `Run \`agentbeacon connect --agent ${name}\`.`;
  const gone = site && missingHookFile(site);
  if (gone) return [{ name, state: "failed", detail: `Its hooks run ${gone}, which is gone.`, remedy }];

  const outcome = connectAgent({ ...place, site: site ?? place.site }, found, { dryRun: true });
  const title = titleOf(outcome);
  if (outcome.error) return [{ name, state: "failed", detail: outcome.error, remedy: `Mend that file. ${remedy}` }];
  const outdated = outcome.files.filter(({ action }) => action !== "keep").map(({ path }) => path);
  if (outdated.length > 0) {
    const detail = `AgentBeacon's entries for ${title} are missing or out of date in ${outdated.join(" and ")}.`;
    return [
      site
        ? { name, state: "failed", detail, remedy }
        : { name, state: "warning", detail: `${title} is not connected.`, remedy },
    ];
  }
  if (outcome.obstacles.length > 0) return outcome.obstacles.map((problem) => ({ name, state: "failed", ...problem }));

  const heardAt = lastHookAt(place.site.home, name);
  if (heardAt) return [{ name, state: "ok", detail: `${title} is connected. Its last hook ran ${ago(heardAt)}.` }];
  return [
    {
      name,
      state: "warning",
      detail: `${title} is connected, but no hook has run yet.`,
      remedy: `Start it anew and give it a prompt. If this stays, see ${pathOf(place.site.home, "log")}.`,
    },
  ];
}

export async function checkAgents(place: Workplace): Promise<Check[]> {
  try {
    const sites = new Map(Object.values(readLedger(place.site.home)).map(({ agent, site }) => [agent, site]));
    const installed = installedAgents(place);
    const found = await askVersions(
      place,
      AGENTS.filter((agent) => sites.has(agent) || installed.includes(agent)),
    );
    if (found.length > 0) return found.flatMap((one) => checkAgent(place, one, sites.get(one.agent)));
    return [{ name: "agents", state: "off", detail: "None is installed for this user." }];
  } catch (error) {
    return [failure("agents", error, "Then run `agentbeacon connect`.")];
  }
}
