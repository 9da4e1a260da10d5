import { codeOf, messageOf, type Observation, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { appendLine } from "#files";
import { ensureCourier, startErrand } from "../courier/start.ts";
import type { InstallPaths } from "../install-paths.ts";
import { firstSpool, type Spool } from "../paths.ts";
import { outgoing } from "../privacy/outgoing.ts";
import { markMissed, readSupervision, type Supervision } from "../run/supervision.ts";
import { courierVariables, type ReporterSettings, settingsOrCautious } from "../settings.ts";
import { append } from "./append.ts";
import { spoolFor } from "./choose.ts";
import type { SpoolEntry } from "./entry.ts";

export type Submission = Omit<SpoolEntry, "v">;

const STRAGGLER_MS = 5000;

/** The home folder cannot be written. It carries what was not spooled, masked, for the caller to send another way. */
export class SpoolFault extends UserError {
  readonly unspooled: Observation[];

  constructor(home: string, cause: unknown, unspooled: Observation[]) {
    const remedy = "Free some space there, and check that it is yours to write.";
    super(`cannot write to ${home} (${codeOf(cause) ?? messageOf(cause)}). ${remedy}`, "storage_failed", { cause });
    this.unspooled = unspooled;
  }
}

/** Masks, cuts and spools one observation. */
export function spoolOne(spool: Spool, submission: Submission, { sendText }: ReporterSettings): void {
  const observation = outgoing(submission.observation, sendText);
  // The journal first: an observation that is in the spool must not also count as unspooled.
  if (submission.leads?.journal) appendLine(submission.leads.journal, JSON.stringify(observation));
  append(spool, { ...submission, observation });
}

/**
 * Spools observations under the identity that they carry, and sees that a courier takes them. It never waits.
 * Returns the spool, which is chosen by `env` unless its folder is given.
 */
export function submit(
  paths: InstallPaths,
  submissions: readonly Submission[],
  env: Environment,
  folder?: string,
): Spool {
  const { home } = paths;
  const settings = settingsOrCautious(home, env);
  const rest = submissions.map((each) => ({ ...each, leads: { ...each.leads, env: courierVariables(env) } }));
  try {
    const spool = folder ? { home, folder } : spoolFor(home, env);
    for (let next = rest[0]; next; next = rest[0]) {
      spoolOne(spool, next, settings);
      rest.shift();
    }
    if (submissions.length > 0) ensureCourier(paths, spool, env);
    return spool;
  } catch (error) {
    const unspooled = rest.map(({ observation }) => outgoing(observation, settings.sendText));
    throw new SpoolFault(home, error, unspooled);
  }
}

/**
 * Whether this is one of a run's last hooks, arriving just after its end: a headless agent does not wait for them.
 * Under the agent's own session id, it would make a second session and a second alert.
 */
function isStraggler({ kind, at }: Observation, endedAt: number): boolean {
  return ["turn_ended", "turn_failed", "interrupted", "ended"].includes(kind) && at < endedAt + STRAGGLER_MS;
}

function supervised(submission: Submission, { agent, sessionId, journal, tapped, endedAt }: Supervision): Submission[] {
  const own: Observation = submission.observation;
  if (endedAt !== undefined) return isStraggler(own, endedAt) ? [] : [submission];
  if (tapped && own.kind !== "declared") return [];
  const observation = { ...own, agent, sessionId: tapped?.includes(own.sessionId) ? own.sessionId : sessionId };
  return [{ ...submission, observation, leads: { ...submission.leads, journal } }];
}

/** As `submit`, for what an agent's hooks and status tool say: under `run` or `acp` it joins the supervisor's session. */
export function submitForAgent(
  paths: InstallPaths,
  submissions: readonly Submission[],
  env: Environment,
  folder?: string,
): Spool {
  const supervision = readSupervision(env);
  if (!supervision) return submit(paths, submissions, env, folder);
  const joined = submissions.flatMap((each) => supervised(each, supervision));
  if (supervision.endedAt !== undefined) return submit(paths, joined, env, folder);
  try {
    if (!supervision.ignored) return submit(paths, joined, env, supervision.spoolFolder ?? folder);
    const { journal } = supervision;
    for (const { observation } of joined) if (journal) appendLine(journal, JSON.stringify(outgoing(observation, true)));
    return firstSpool(paths.home);
  } catch (error) {
    markMissed(supervision);
    throw error;
  }
}

/** As `submitForAgent`, for a hook, which cannot wait: what the spool does not take goes out by a process of its own. */
export function submitForHook(paths: InstallPaths, submissions: readonly Submission[], env: Environment): void {
  try {
    if (submissions.length > 0) submitForAgent(paths, submissions, env);
  } catch (error) {
    if (error instanceof SpoolFault) {
      // Observations sent this way can arrive in any order. A tool's start could overtake its dialog and close it, and
      // anything could revive an ended run.
      const underRun = readSupervision(env)?.journal !== undefined;
      const isSafe = (each: Observation): boolean =>
        underRun ? each.kind === "blocked" : each.kind !== "activity" || each.finished === true;
      startErrand(paths, error.unspooled.filter(isSafe), env);
    }
    throw error;
  }
}
