import { isOutcome, type Session, STATUSES, type Status } from "@agentbeacon/contract";
import { z } from "zod";
import type { HueSettings } from "./settings.ts";

/**
 * Marks the newest episode seen. It has a time as well as a number, because a fresh database numbers episodes from 1
 * again.
 */
export const markSchema = z.object({ episode: z.number(), since: z.string() });
export type Mark = z.infer<typeof markSchema>;
export const NO_MARK: Mark = { episode: 0, since: "" };

export function isPast(mark: Mark, known: Mark): boolean {
  return mark.episode > known.episode || mark.since > known.since;
}

export function furthest(a: Mark, b: Mark): Mark {
  return { episode: Math.max(a.episode, b.episode), since: (a.since > b.since ? a : b).since };
}

/** What a lamp should show. */
export interface Indication {
  status: Status;
  /** The newest episode that alerts. */
  alerted: Mark;
  /** The newest request to the person. */
  asked: Mark;
}

/** Ties a lamp to some of the sessions. */
export interface Scope {
  machine?: string;
  project?: string;
}

/** An unacknowledged session, and when its episode began, by this machine's clock. */
export type OpenSession = Pick<Session, "status" | "machine" | "project" | "episode" | "since"> & { beganAt: number };

export function sameName(a: string, b: string): boolean {
  const plain = (name: string): string =>
    name.normalize("NFKC").replace(/[‘’]/g, "'").replace(/\s+/g, " ").trim().toLowerCase();
  return a === b || plain(a) === plain(b);
}

function inScope(session: OpenSession, { machine, project }: Scope): boolean {
  return (!machine || sameName(session.machine, machine)) && (!project || sameName(session.project ?? "", project));
}

/** The indication for a lamp, or null for none, and the time at which it runs out if no session changes. */
export function indicationFor(
  sessions: Iterable<OpenSession>,
  scope: Scope,
  settings: HueSettings,
  now: number,
): { indication: Indication | null; until: number } {
  const newest = new Map<Status, number>();
  let [alerted, asked] = [NO_MARK, NO_MARK];
  for (const session of sessions) {
    if (!inScope(session, scope)) continue;
    newest.set(session.status, Math.max(session.beganAt, newest.get(session.status) ?? session.beganAt));
    if (isOutcome(session.status)) alerted = furthest(alerted, session);
    if (session.status === "needs_attention") asked = furthest(asked, session);
  }

  const forever = Number.POSITIVE_INFINITY;
  const lasts: Partial<Record<Status, number>> = {
    failed: settings.failedForMs,
    completed: newest.has("working") ? settings.completedForMs : forever,
  };
  for (const status of STATUSES) {
    const beganAt = newest.get(status);
    if (beganAt === undefined || (settings.mode === "alerts" && !isOutcome(status))) continue;
    const until = beganAt + (lasts[status] ?? forever);
    if (until > now) return { indication: { status, alerted, asked }, until };
  }
  return { indication: null, until: forever };
}
