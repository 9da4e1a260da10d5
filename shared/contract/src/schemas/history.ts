import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { type AlertType, STATUSES } from "../status.ts";
import { isoTime, name, optional, statusAmong } from "./fields.ts";
import type { Session } from "./session.ts";

export const EVENT_TYPES = ["status", "report", "ack", "left", "wait", "alert", "answer"] as const;

/**
 * | type | `action` |
 * |---|---|
 * | status | `changed`, `stale`, `revived`: an episode began |
 * | report | `repeated`, `updated`, `late`, `subagent`: a report that began none |
 * | ack | `acknowledged` |
 * | left | `closed`, `expired`, `evicted`: the session left the board |
 * | wait | `opened`, `extended`, `completed`, `failed`, `late`, `expired`, `ended`; `ref` is the wait's id |
 * | alert | `held`, `dropped`, `queued`, `retrying`, `refused`, `delivered`, `given_up`, `withdrawn`; `ref` is the alert's id once it is queued |
 * | answer | `sent`, `applied`, `gone`: an answer from elsewhere; `detail` names its token |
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
  task: z.string().nullable().describe("The session's task, on events of type `status`."),
  message: z.string().nullable(),
  ref: z.string().nullable(),
  detail: z.string().nullable().describe("Why, in words."),
  title: z.string().nullable().optional().describe("The session's title at the time."),
});
export type HistoryEvent = z.infer<typeof historyEventSchema>;

export const historyQuerySchema = z.object({
  key: optional(name),
  machine: optional(name),
  agent: optional(name),
  project: optional(name),
  type: optional(z.enum(EVENT_TYPES)),
  action: optional(name),
  status: optional(statusAmong(STATUSES)),
  q: optional(name).describe("Words to look for in the title, project, task, message and detail."),
  unsent: optional(z.literal("true")).describe("Only events of alerts that were given up, and not sent again since."),
  since: optional(isoTime),
  until: optional(isoTime),
  before: optional(z.coerce.number().int().positive()).describe("The `next` of the page before."),
  after: optional(z.coerce.number().int().positive()).describe("Only events with a higher id."),
  limit: z.coerce.number().int().min(1).max(LIMITS.historyPage).default(100),
});
export type HistoryQuery = z.output<typeof historyQuerySchema>;

/** Newest first. `next` is null on the last page. A long search may give a short or empty page before that. */
export interface HistoryPage {
  events: HistoryEvent[];
  next: number | null;
}

/** `GET /api/v1/history/names`: what there is to filter by, the most recently seen first. */
export type HistoryNames = Record<"machine" | "agent" | "project", string[]>;

/** `GET /api/v1/history/session?key=`: a session as it is, or as it was when it left the board. */
export interface SessionRecord {
  session: Session;
  onBoard: boolean;
  /**
   * By id, its alerts that were refused or given up. `over`: the person has dealt with the matter. `past`: the session
   * has moved on.
   */
  unsent?: Record<string, "open" | "over" | "past">;
}

/** The characters of which the parts of a key are made. */
export const KEY_PART = /^[\w.%~-]+$/;

export const keysQuerySchema = z.object({
  prefix: name.refine((text) => KEY_PART.test(text), "must be the start of an id, as a key spells it"),
  machine: optional(name),
  agent: optional(name),
});
export type KeysQuery = z.output<typeof keysQuerySchema>;

/** `GET /api/v1/history/keys`: the sessions whose ids begin with a prefix, the latest first. The first 20 are named. */
export interface KeysAnswer {
  sessions: (Pick<Session, "key"> & Partial<Pick<Session, "project" | "task" | "title">>)[];
}

export const lanesQuerySchema = z
  .object({
    since: isoTime,
    until: isoTime,
    key: optional(name),
    before: optional(z.string().regex(/^\d{1,15}-\d{1,15}$/, "must be the `next` of the page before")),
  })
  .refine(({ since, until }) => Date.parse(since) < Date.parse(until), {
    path: ["until"],
    error: "must be after since",
  });
export type LanesQuery = z.output<typeof lanesQuerySchema>;

/** A stretch of one status. Its times are milliseconds since 1970. */
export type Span = [began: number, ended: number, type: AlertType, episode: number];

export interface Lane extends Pick<Session, "key" | "machine" | "agent" | "project" | "task" | "title"> {
  spans: Span[];
}

/**
 * `GET /api/v1/history/lanes`. The latest spans come first, and a later page may add to a lane. A lane has the names
 * that its session had at `until`. A result that came before `since` is left out.
 */
export interface LanesPage {
  lanes: Lane[];
  next: string | null;
}

const MOST_DAYS = 31;

export const waitingQuerySchema = z.object({
  days: z
    .string({ error: "is required: the ISO times at which the days begin, oldest first, with commas between" })
    .transform((text) => text.split(","))
    .pipe(z.array(isoTime).max(MOST_DAYS, `is over the limit of ${MOST_DAYS} days`))
    .transform((days) => days.map((day) => Date.parse(day)))
    .refine((days) => days.every((day, index) => day > (days[index - 1] ?? -1)), "must be in order, oldest first"),
});

/** How long agents sat waiting for the person, and how often they asked. */
export interface Waited {
  project: string | null;
  ms: number;
  asks: number;
}

/** `GET /api/v1/history/waiting`. A day lasts until the next one begins, and the last until now. */
export interface WaitingAnswer {
  days: { day: string; projects: Waited[] }[];
}
