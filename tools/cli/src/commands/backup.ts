import { resolve } from "node:path";
import { UserError } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { backUp, backUpToStream } from "#gateway";

async function run(place: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const home = homeFolder();
  if (place === "-") {
    if (json) throw new UserError("--json needs a file or a folder: with -, the backup itself is the output.");
    if (process.stdout.isTTY) throw new UserError("a backup is not text. Redirect it: agentbeacon backup - > FILE");
    return backUpToStream(home, process.stdout, Date.now());
  }
  const { file, bytes } = await backUp(home, place, Date.now());
  console.log(json ? JSON.stringify({ file: resolve(file), bytes }) : `Backed up to ${resolve(file)}.`);
}

export default function backup(command: Command): void {
  command
    .argument(
      "[place]",
      "a new file, a folder, or - for standard output (default: database-backups/ in the home folder)",
    )
    .option("--json", "print the file's name and size as JSON")
    .action(run);
}
