import { existsSync } from "node:fs";
import { AGENTS, UserError } from "@agentbeacon/contract";
import { type Command, Option } from "commander";
import { connectionFile, findConnection, forgetConnection } from "#client";
import { databaseFile } from "#gateway";
import {
  describeFaults,
  describeResult,
  disconnectAgents,
  forgetSpoolTokens,
  namedAgents,
  readSpoolState,
  removeUnusedLauncher,
  spoolsIn,
  thisUser,
} from "#reporter";

interface Options {
  agent?: string[];
  dryRun?: boolean;
  json?: boolean;
}

/** There `serve --init` saved the connection, and could not make its token a second time. */
function isGatewaysOwn(home: string): boolean {
  if (!existsSync(databaseFile(home))) return false;
  return URL.parse(findConnection()?.url ?? "")?.hostname === "127.0.0.1";
}

function run({ agent, dryRun = false, json }: Options): void {
  const user = thisUser();
  const { home } = user.paths;
  const results = disconnectAgents(user, agent ? namedAgents(agent) : AGENTS, { dryRun });
  const forgetsToken = !agent && existsSync(connectionFile(home)) && !isGatewaysOwn(home);
  if (forgetsToken && !dryRun) forgetConnection(home);
  if (!agent && !dryRun) forgetSpoolTokens(home);
  if (!dryRun) removeUnusedLauncher(home);

  if (json) {
    console.log(JSON.stringify({ forgetsToken, agents: results }, null, 2));
  } else {
    for (const result of results) console.log(`${describeResult(result, user.userHome)}\n`);
    if (dryRun) console.log(`${forgetsToken ? "The token would be forgotten. " : ""}Nothing was changed.`);
    else if (results.some(({ files }) => files.length > 0)) console.log("Removed. Restart any agent that is running.");
    else if (results.length === 0) console.log("There was nothing of AgentBeacon's in the agents' settings.");
    if (forgetsToken && !dryRun) {
      console.log("The token is forgotten here. To end it for good, run `agentbeacon token revoke` on the gateway.");
      const waiting = spoolsIn(home).reduce((sum, spool) => sum + readSpoolState(spool).waiting, 0);
      if (waiting > 0)
        console.log(`Unsent reports (${waiting}) stay in ${home} until the next \`agentbeacon connect\`.`);
    }
  }
  const faults = describeFaults(results, "disconnect");
  if (faults) throw new UserError(faults);
}

export default function disconnect(command: Command): void {
  command
    .option("--agent <agents...>", `only these agents, keeping the token: ${AGENTS.join(", ")}`)
    .option("--dry-run", "show what would change, and change nothing")
    .option("--json", "print the result as JSON")
    // It never asks, but a script that passes --yes to connect will pass it here too.
    .addOption(new Option("-y, --yes").hideHelp())
    .action(run);
}
