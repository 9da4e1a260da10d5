import { formatDuration, type MutesAnswer, oneLine, type UnmuteRequest, UserError } from "@agentbeacon/contract";
import { requireConnection } from "#client";
import { findKey } from "./find-session.ts";

export interface MuteOptions {
  project?: string;
  all?: boolean;
  json?: boolean;
}

/** What the arguments name, or null if they name nothing. */
export async function targetOf(key: string | undefined, { project, all }: MuteOptions): Promise<UnmuteRequest | null> {
  const named = [key, project, all].filter((each) => each !== undefined).length;
  if (named > 1) throw new UserError("give only one of a session's key, --project and --all.");
  return named === 0 ? null : { key: key && (await findKey(requireConnection(), key)), project, all };
}

export function printMutes(answer: MutesAnswer, { json }: MuteOptions): void {
  const lines = answer.mutes.map(({ key, project, until }) => {
    const what = key ?? (project === null ? "Everything" : `The project ${oneLine(project)}`);
    // Rounded up to whole minutes, so that an hour does not read as 59m.
    const left = Date.parse(until) - Date.now();
    const shown = left > 60_000 ? Math.ceil(left / 60_000 - 0.05) * 60_000 : left + 999;
    return `${what} is muted for ${formatDuration(shown)}, until ${new Date(until).toLocaleString("sv").slice(0, -3)}.`;
  });
  console.log(json ? JSON.stringify(answer, null, 2) : lines.join("\n") || "Nothing is muted.");
}

/** Calls a route of mutes, which a gateway of the first release does not have. */
export async function orTooOld<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof UserError) || !error.message.startsWith("there is no route")) throw error;
    throw new UserError("this gateway is too old to mute alerts. Upgrade it.");
  }
}
