import { type Session, UserError } from "@agentbeacon/contract";
import type { Command } from "commander";
import { callGateway, requireConnection } from "#client";
import { findKey, KEY_HELP } from "../find-session.ts";

interface Options {
  all?: boolean;
  episode?: string;
  json?: boolean;
}

async function run(key: string | undefined, { all, episode: given, json }: Options): Promise<void> {
  if (!key === !all) throw new UserError("name one session by the key that `agentbeacon status` shows, or use --all.");
  if (given !== undefined && !/^\d+$/.test(given)) throw new UserError(`--episode: "${given}" is not a number.`);
  const episode = given === undefined ? undefined : Number(given);
  const connection = requireConnection();
  const body = key ? { key: await findKey(connection, key), episode } : { all, upTo: episode };
  const answer = await callGateway<{ sessions: Session[] }>(connection, "/api/v1/ack", { body });
  const lines = answer.sessions.map((session) =>
    session.acknowledged
      ? `Acknowledged ${session.key}.`
      : `Left ${session.key} as it is: it is now ${session.status}, in episode ${session.episode}.`,
  );
  console.log(json ? JSON.stringify(answer, null, 2) : lines.join("\n") || "Nothing needs acknowledging.");
}

export default function ack(command: Command): void {
  command
    .argument("[key]", `the session: ${KEY_HELP}`)
    .option("--all", "every session that asks for you")
    .option("--episode <number>", "do nothing to an episode that began after this one")
    .option("--json", "print the sessions as JSON")
    .action(run);
}
