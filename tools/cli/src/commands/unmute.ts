import type { MutesAnswer } from "@agentbeacon/contract";
import type { Command } from "commander";
import { callGateway, requireConnection } from "#client";
import { KEY_HELP } from "../find-session.ts";
import { type MuteOptions, orTooOld, printMutes, targetOf } from "../mutes.ts";

async function run(key: string | undefined, options: MuteOptions): Promise<void> {
  const body = (await targetOf(key, options)) ?? { all: true };
  printMutes(await orTooOld(callGateway<MutesAnswer>(requireConnection(), "/api/v1/unmute", { body })), options);
}

export default function unmute(command: Command): void {
  command
    .argument("[key]", `the session: ${KEY_HELP}`)
    .option("--project <name>", "the mute of this project")
    .option("--all", "every mute, as with nothing named")
    .option("--json", "print the remaining mutes as JSON")
    .action(run);
}
