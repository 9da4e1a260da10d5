import type { HistoryEvent } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import { moment } from "../time.ts";

const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** The event's explanation, with the times in it shown in this device's time zone. */
export function detailOf({ detail }: HistoryEvent): string {
  return capital(detail ?? "").replace(ISO_TIME, (time) => (Number.isNaN(Date.parse(time)) ? time : moment(time)));
}

/** The colour of an event that is not a status: only good and bad news have one. */
export function toneOf({ type, action }: HistoryEvent): string {
  if (action === "given_up" || action === "failed" || (type === "wait" && action === "expired")) return "failed";
  if (action === "retrying" || action === "refused" || action === "gone") return "needs_attention";
  if (action === "delivered" || action === "applied") return "completed";
  return type === "wait" ? "waiting" : "stale";
}
