import { LIMITS, type MutesAnswer, type Session, UserError } from "@agentbeacon/contract";
import type { Command } from "commander";
import { callGateway, requireConnection } from "#client";
import { durationOption } from "../duration-option.ts";
import { KEY_HELP } from "../find-session.ts";
import { type MuteOptions, orTooOld, printMutes, targetOf } from "../mutes.ts";

async function run(key: string | undefined, options: MuteOptions & { for?: string }): Promise<void> {
  const { for: length, project } = options;
  const target = await targetOf(key, options);
  if (!target && length !== undefined) throw new UserError("say what to mute: a session's key, --project or --all.");
  if (length !== undefined && durationOption("--for", length, LIMITS.longestMuteMs) === 0)
    throw new UserError("--for: 0 is no time at all. To end a mute, use `agentbeacon unmute`.");
  const connection = requireConnection();
  const call = target
    ? callGateway<MutesAnswer>(connection, "/api/v1/mute", { body: { ...target, for: length } })
    : callGateway<MutesAnswer>(connection, "/api/v1/mutes");
  printMutes(await orTooOld(call), options);

  if (project === undefined) return;
  const { sessions } = await callGateway<{ sessions: Session[] }>(connection, "/api/v1/sessions");
  if (!sessions.some((session) => session.project?.toLowerCase() === project.trim().toLowerCase()))
    console.error("agentbeacon: no session of that project is on the board now. Check its name.");
}

export default function mute(command: Command): void {
  command
    .argument("[key]", `the session: ${KEY_HELP}. With nothing named, the mutes are listed`)
    .option("--project <name>", "every session of this project, also those that begin later")
    .option("--all", "every session")
    .option("--for <duration>", "how long, up to 7d (default: 1h)")
    .option("--json", "print the mutes as JSON")
    .action(run);
}
