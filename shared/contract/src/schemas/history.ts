import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { STATUSES } from "../status.ts";
import { isoTime, name, optional, statusAmong } from "./fields.ts";

export const EVENT_TYPES = ["status", "report", "ack", "left", "wait", "alert"] as const;

/**
 * | type | `action` |
 * |---|---|
 * | status | `changed`, `stale`, `revived`: an episode began |
 * | report | `repeated`, `updated`, `late`, `subagent`: a report that began none |
 * | ack | `acknowledged` |
 * | left | `closed`, `expired`, `evicted`: the session left the board |
 * | wait | `opened`, `extended`, `completed`, `failed`, `late`, `expired`, `ended`; `ref` is the wait's id |
 * | alert | `held`, `dropped`, `queued`, `retrying`, `delivered`, `given_up`; `ref` is the alert's id once it is queued |
 */
export const historyEventSchema = z.object({
  id: z.int(),
  at: z.iso.datetime(),
  key: z.string(),
  machine: z.string(),
  agent: z.string(),
  project: z.string().nullable(),
  type: z.enum(EVENT_TYPES),
  action: z.string(),
  status: z.enum(STATUSES),
  reason: z.string().nullable(),
  episode: z.int(),
  message: z.string().nullable(),
  ref: z.string().nullable(),
  detail: z.string().nullable().describe("Why, in words."),
});
export type HistoryEvent = z.infer<typeof historyEventSchema>;

export const historyQuerySchema = z.object({
  key: optional(name),
  machine: optional(name),
  agent: optional(name),
  project: optional(name),
  type: optional(z.enum(EVENT_TYPES)),
  status: optional(statusAmong(STATUSES)),
  q: optional(name).describe("Text to look for."),
  since: optional(isoTime),
  until: optional(isoTime),
  before: optional(z.coerce.number().int().positive()).describe("The `next` of the page before."),
  limit: z.coerce.number().int().min(1).max(LIMITS.historyPage).default(100),
});
export type HistoryQuery = z.output<typeof historyQuerySchema>;

/** Newest first. `next` is null on the last page. */
export interface HistoryPage {
  events: HistoryEvent[];
  next: number | null;
}
