import { type AlertType, type HistoryEvent, isOutcome, LABELS, type Reason, type Session } from "@agentbeacon/contract";

export const typeOf = ({ stale, status }: Session): AlertType => (stale ? "stale" : status);

/** It has something to tell the person, who has not yet said that they saw it. */
export const asksToBeSeen = (session: Session): boolean =>
  !session.acknowledged && (session.stale || isOutcome(session.status));

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function titleOf({ task, project, agent }: Pick<Session, "task" | "project" | "agent">): string {
  return task ?? project ?? agent;
}

const REASONS: Readonly<Record<Reason, string>> = {
  permission: "permission",
  question: "question",
  interrupted: "interrupted",
  error: "error",
  no_verdict: "ended with no result",
  abandoned_wait: "left work unfinished",
  deadline: "deadline passed",
  wait_resolved: "wait is over",
  wait_failed: "wait failed",
};

export const reasonText = (reason: string): string => REASONS[reason as Reason] ?? reason;

/** Such as `Needs you · permission`. */
export function statusText(type: AlertType, reason: string | null): string {
  return capital(LABELS[type]) + (reason ? ` · ${reasonText(reason)}` : "");
}

const ACTIONS: Readonly<Record<string, string>> = {
  "report repeated": "Said the same again",
  "report updated": "Update",
  "report late": "A report came late",
  "report subagent": "A subagent reported",
  "ack acknowledged": "Acknowledged",
  "left closed": "Closed",
  "left expired": "Left the board",
  "left evicted": "Left the full board",
  "wait late": "A wait's result came late",
  "alert retrying": "Alert not yet delivered",
};

export function eventText({ type, action, status, reason }: HistoryEvent): string {
  if (type === "status") return statusText(action === "stale" ? "stale" : status, reason);
  return ACTIONS[`${type} ${action}`] ?? `${capital(type)} ${action.replace("_", " ")}`;
}

/** What the board adds up to, in a few words. */
export function headline(sessions: Session[]): string {
  const count = (type: AlertType): number => sessions.filter((s) => !s.acknowledged && typeOf(s) === type).length;
  const asking = count("needs_attention");
  if (asking > 0) return `${counted(asking, "agent")} ${asking === 1 ? "needs" : "need"} you`;
  if (count("failed") > 0) return `${counted(count("failed"), "session")} failed`;
  if (count("completed") > 0) return `${counted(count("completed"), "session")} completed`;
  return count("stale") > 0 ? `${counted(count("stale"), "session")} went quiet` : "Nothing needs you";
}
