import { type AckCommand, byUrgency, codeOf, messageOf, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import { post } from "./api.ts";
import { showToast } from "./parts/notices.tsx";
import { sharedState } from "./shared-state.ts";
import { counted, titleOf } from "./wording.ts";

/**
 * An acknowledgement drops a held alert and a reminder for good, so it is undone by not having been sent yet. If the
 * browser dies meanwhile, the question stays unacknowledged, which is the safe side.
 */
const UNDO_MS = 5000;
/** The gateway's answer can come before its event stream tells of the change. */
const STREAM_LAG_MS = 2000;

export interface Acknowledgement {
  /** What was acknowledged, in words. */
  what: string;
  sessions: Session[];
  command: AckCommand;
  sent: boolean;
}

/** Oldest first. Each is kept until it is undone, has failed, or has had time to show on the board. */
const { get: kept, set: keep, use } = sharedState<Acknowledgement[]>([]);
export const useAcknowledgements = use;

const forget = (gone: Acknowledgement): void => keep(kept().filter((other) => other !== gone));

async function send(acknowledgement: Acknowledgement): Promise<void> {
  if (acknowledgement.sent || !kept().includes(acknowledgement)) return;
  acknowledgement.sent = true;
  keep([...kept()]);
  try {
    await post("ack", acknowledgement.command, { keepalive: true });
    setTimeout(forget, STREAM_LAG_MS, acknowledgement);
  } catch (error) {
    forget(acknowledgement);
    // A session that has left the board needs no acknowledging.
    if (codeOf(error) !== "unknown_session") showToast(`Not acknowledged. ${messageOf(error)}`);
  }
}

export const sendAcknowledgements = (): Promise<unknown> => Promise.all(kept().map(send));

// A phone stops the timers of a page that is put away.
document.addEventListener("visibilitychange", sendAcknowledgements);
addEventListener("pagehide", sendAcknowledgements);

function begin(what: string, sessions: Session[], command: AckCommand): void {
  const acknowledgement = { what, sessions, command, sent: false };
  keep([...kept(), acknowledgement]);
  setTimeout(send, UNDO_MS, acknowledgement);
}

/** Names the episode, so that a question that arrives before this is sent is not acknowledged unseen. */
export function acknowledge(session: Session): void {
  begin(titleOf(session), [session], { key: session.key, episode: session.episode });
}

export const newestEpisode = (sessions: Session[]): number =>
  sessions.reduce((newest, { episode }) => Math.max(newest, episode), 0);

/** `sessions` are all that ask to be seen. */
export function acknowledgeAll(sessions: Session[]): void {
  begin(counted(sessions.length, "session"), sessions, { all: true, upTo: newestEpisode(sessions) });
}

export function undo(acknowledgement: Acknowledgement): void {
  if (!acknowledgement.sent) forget(acknowledgement);
}

/** The board as it will be once the gateway has these acknowledgements. */
export function asAcknowledged(board: Session[], all: Acknowledgement[]): Session[] {
  const idOf = ({ key, episode }: Session): string => `${episode} ${key}`;
  const seen = new Set(all.flatMap(({ sessions }) => sessions.map(idOf)));
  return board
    .map((session) => (seen.has(idOf(session)) ? { ...session, acknowledged: true, rank: RANK_SETTLED } : session))
    .sort(byUrgency);
}
