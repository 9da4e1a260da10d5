import { type AlertType, DEFAULT_AGENT, isOutcome, type Session } from "@agentbeacon/contract";

export const typeOf = ({ stale, status }: Session): AlertType => (stale ? "stale" : status);

/** Whether the session has something to tell the person, and has not been acknowledged. */
export const asksToBeSeen = (session: Session): boolean =>
  !session.acknowledged && (session.stale || isOutcome(session.status));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Work with no title goes by its agent's name, as in an alert. A report that names no agent goes by its project. */
export function titleOf({
  title,
  task,
  agent,
  project,
}: Pick<Session, "title" | "task" | "agent" | "project">): string {
  return title ?? task ?? (agent === DEFAULT_AGENT ? project : null) ?? agent;
}

/** All that the person reads of a session before acting on it. */
export const subjectOf = ({ key, episode, message }: Session): string => `${key} ${episode} ${message}`;

/** What the board adds up to, in a few words. A board that is out of date cannot say that nothing needs the person. */
export function headline(sessions: Session[], cutOff: boolean): string {
  const count = (type: AlertType): number => sessions.filter((s) => !s.acknowledged && typeOf(s) === type).length;
  const asking = count("needs_attention");
  if (asking > 0) return `${counted(asking, "agent")} ${asking === 1 ? "needs" : "need"} you`;
  if (cutOff) return "Not known whether anything needs you";
  if (count("failed") > 0) return `${counted(count("failed"), "session")} failed`;
  if (count("completed") > 0) return `${counted(count("completed"), "session")} completed`;
  return count("stale") > 0 ? `${counted(count("stale"), "session")} went quiet` : "Nothing needs you";
}
