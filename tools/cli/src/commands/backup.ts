import { createReadStream } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, UserError } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { backUp, existingDatabase, withDraftFolder } from "#gateway";

async function toStandardOutput(home: string): Promise<void> {
  if (process.stdout.isTTY) throw new UserError("a backup is not text. Redirect it: agentbeacon backup - > FILE");
  existingDatabase(home);
  await withDraftFolder(home, async (folder) => {
    const { file } = await backUp(home, folder, Date.now());
    await pipeline(createReadStream(file), process.stdout).catch((error: unknown) => {
      throw new UserError(`the backup was cut short (${messageOf(error)}). Do not keep it.`);
    });
  });
}

async function run(place: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const home = homeFolder();
  if (place === "-") {
    if (json) throw new UserError("--json needs a file or a folder: with -, the backup itself is the output.");
    return toStandardOutput(home);
  }
  const { file, bytes } = await backUp(home, place ?? join(home, "database-backups/"), Date.now());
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
