import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { ensureCourier } from "./courier/start.ts";
import { appendLine } from "./files.ts";
import { outgoing } from "./outgoing.ts";
import { type ReporterSettings, settingsOrCautious } from "./settings.ts";
import type { Site } from "./site.ts";
import { append } from "./spool/append.ts";
import type { Entry } from "./spool/entry.ts";
import { readSupervision, type Supervision } from "./supervision.ts";

export type Submission = Omit<Entry, "v">;

const STRAGGLER_MS = 5000;

/** Masks, cuts and spools one observation. */
export function spool(home: string, submission: Submission, { sendText }: ReporterSettings): void {
  const observation = outgoing(submission.observation, sendText);
  append(home, { ...submission, observation });
  if (submission.leads?.journal) appendLine(submission.leads.journal, JSON.stringify(observation));
}

/** Spools observations under the identity that they carry, and sees that a courier takes them. It never waits. */
export function submit(site: Site, submissions: readonly Submission[], env: Environment = process.env): void {
  if (submissions.length === 0) return;
  const settings = settingsOrCautious(site.home, env);
  for (const submission of submissions) spool(site.home, submission, settings);
  ensureCourier(site, env);
}

/** A headless agent does not wait for its last hooks. Under its own id, one would be a second row and a second alert. */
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
export function submitForAgent(site: Site, submissions: readonly Submission[], env: Environment = process.env): void {
  const supervision = readSupervision(env);
  submit(site, supervision ? submissions.flatMap((each) => supervised(each, supervision)) : submissions, env);
}
