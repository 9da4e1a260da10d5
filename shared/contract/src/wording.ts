// How statuses and the events of history are put into words, on the page and in the terminal.
import type { HistoryEvent } from "./schemas/history.ts";
import { type AlertType, LABELS, type Reason } from "./status.ts";

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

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
  "answer gone": "Answer not applied",
  "alert retrying": "Alert not yet delivered",
};

export function eventText({ type, action, status, reason }: HistoryEvent): string {
  if (type === "status") return statusText(action === "stale" ? "stale" : status, reason);
  return ACTIONS[`${type} ${action}`] ?? `${capital(type)} ${action.replace("_", " ")}`;
}
