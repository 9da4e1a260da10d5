import {
  DURATION_FORMS,
  formatDuration,
  LIMITS,
  type MuteRequest,
  type MutesAnswer,
  parseDuration,
  type UnmuteRequest,
  UserError,
} from "@agentbeacon/contract";
import { type Instant, iso, isSameProject, type Mute, mutedUntil } from "#rules";
import type { Transaction } from "./transaction.ts";

const DEFAULT_LENGTH = "1h";

const inForce = (mutes: readonly Mute[] = [], now: Instant): Mute[] => mutes.filter(({ until }) => until > now);

function isOf({ key, project }: Mute, target: UnmuteRequest): boolean {
  return key === (target.key ?? null) && isSameProject(project, target.project ?? null);
}

export function mutesAnswer(mutes: readonly Mute[] | undefined, now: Instant): MutesAnswer {
  return { mutes: inForce(mutes, now).map((mute) => ({ ...mute, until: iso(mute.until) })) };
}

/** Stores the mutes, and lets each session that they concern take note. */
function changeMutes(transaction: Transaction, mutes: Mute[]): MutesAnswer {
  const { now } = transaction.context;
  transaction.setMutes(mutes);
  for (const { facts } of [...transaction.liveSessions()]) {
    if (mutedUntil(mutes, facts, now) !== facts.mutedUntil) transaction.apply(facts, { kind: "time" });
  }
  return mutesAnswer(mutes, now);
}

export function takeMute(transaction: Transaction, request: MuteRequest): MutesAnswer {
  const { now, mutes } = transaction.context;
  const { key = null, project = null, for: length = DEFAULT_LENGTH } = request;
  const ms = parseDuration(length);
  if (!ms) throw new UserError(`for: "${length}" is not ${DURATION_FORMS}, above 0.`);
  if (ms > LIMITS.longestMuteMs)
    throw new UserError(`for: ${length} is over the limit of ${formatDuration(LIMITS.longestMuteMs)}.`);
  if (key && !transaction.facts(key)?.shown)
    throw new UserError(`there is no session ${key}. \`agentbeacon status\` lists the keys.`, "unknown_session");
  const others = inForce(mutes, now).filter((mute) => !isOf(mute, request));
  if (others.length >= LIMITS.mutes)
    throw new UserError(`there are ${LIMITS.mutes} mutes already. End them with \`agentbeacon unmute --all\`.`);
  return changeMutes(transaction, [...others, { key, project, until: now + ms }]);
}

export function takeUnmute(transaction: Transaction, request: UnmuteRequest): MutesAnswer {
  const mutes = inForce(transaction.context.mutes, transaction.context.now);
  const left = request.all ? [] : mutes.filter((mute) => !isOf(mute, request));
  if (!request.all && left.length === mutes.length) {
    const what = request.key ?? `the project ${request.project}`;
    throw new UserError(`${what} has no mute of its own. \`agentbeacon mute\` lists the mutes.`, "not_found");
  }
  return changeMutes(transaction, left);
}
