import { dirname } from "node:path";
import { UserError } from "@agentbeacon/contract";
import type { Command } from "commander";
import { installService, serviceStatus, uninstallService } from "#gateway";
import { thisUser } from "#reporter";

interface Options {
  json?: boolean;
}

function caller(): Parameters<typeof installService>[0] {
  const { env, paths } = thisUser();
  return { env, platform: process.platform, program: { node: paths.node, package: dirname(paths.dist) } };
}

function show(status: Awaited<ReturnType<typeof serviceStatus>>, { json }: Options): void {
  const { faults, runs, file, home, log } = status;
  const ok = faults.length === 0;
  if (json) console.log(JSON.stringify({ ok, ...status }, null, 2));
  if (!ok) throw new UserError(faults.map((fault) => `the gateway's service: ${fault}`).join("\n"));
  if (!json)
    console.log(`The gateway is well. It runs ${runs}.\n  service  ${file}\n  data     ${home}\n  log      ${log}`);
}

async function install(options: Options): Promise<void> {
  const status = await installService(caller());
  if (!options.json) {
    if (status.kept.length > 0) console.log(`Saved from this shell in ${status.home}/.env: ${status.kept.join(", ")}.`);
    console.log("Installed the service. Run this again after an upgrade or a change of settings.");
  }
  show(status, options);
}

async function uninstall({ json }: Options): Promise<void> {
  const { removed, home } = await uninstallService(caller());
  const said = removed ? `Stopped and removed the service. Its data stays in ${home}.` : "No service is installed.";
  console.log(json ? JSON.stringify({ removed, home }) : said);
}

export default function service(command: Command): void {
  const add = (name: string, description: string, action: (options: Options) => Promise<void>): Command =>
    command.command(name).description(description).option("--json", "print the result as JSON").action(action);
  add("install", "start the gateway as a systemd user unit or a launchd agent, or restart it", install);
  add("status", "check that it runs, and will come back", async (options) =>
    show(await serviceStatus(caller()), options),
  );
  add("uninstall", "stop it and remove the service, but not its data", uninstall);
}
