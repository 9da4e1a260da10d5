import { UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { checkHealth } from "#gateway";

async function run({ json }: { json?: boolean }): Promise<void> {
  const { url, fault } = await checkHealth(readEnvironment());
  if (json) console.log(JSON.stringify({ ok: fault === null, url }));
  if (fault) throw new UserError(fault);
  if (!json) console.log(`The gateway at ${url} is well.`);
}

export default function health(command: Command): void {
  command.option("--json", "print the result as JSON").action(run);
}
