import { UserError } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { type Restored, restoreBackup } from "#gateway";

function describe({ asOf, tokens, replaced }: Restored): string {
  return [
    asOf ? `Restored the board and its history as of ${asOf}.` : "Restored. The backup holds no session.",
    tokens.length > 0 && `These tokens work again as they did then, even if revoked since: ${tokens.join(", ")}.`,
    replaced && `The database that was there is kept in ${replaced}.`,
    "Now start the gateway.",
  ]
    .filter(Boolean)
    .join("\n");
}

async function run(file: string, { json }: { json?: boolean }): Promise<void> {
  if (file === "-" && process.stdin.isTTY)
    throw new UserError("give the backup as input: agentbeacon restore - < FILE");
  const restored = await restoreBackup(homeFolder(), file === "-" ? process.stdin : file, Date.now());
  console.log(json ? JSON.stringify(restored) : describe(restored));
}

export default function restore(command: Command): void {
  command
    .argument("<file>", "what `agentbeacon backup` made, or - for standard input")
    .option("--json", "print the result as JSON")
    .action(run);
}
