import { z } from "zod";
import { ASK_KINDS } from "../answers.ts";
import { ALERT_TYPES, STATUSES } from "../status.ts";

const time = z.iso.datetime();
const text = z.string().nullable();

export const waitSchema = z.object({ id: z.string(), deadline: time, next: z.string() });
export type Wait = z.infer<typeof waitSchema>;

export const sessionSchema = z.object({
  v: z.literal(1),
  key: z.string(),
  machine: z.string(),
  agent: z.string(),
  sessionId: z.string(),
  status: z.enum(STATUSES),
  reason: text,
  rank: z.int(),
  episode: z.int(),
  project: text,
  branch: text,
  task: text,
  title: text.optional().describe("What the work is called. Unlike `task`, it does not change with each prompt."),
  folder: text.optional().describe("Where it works, with `~` for the home folder. Served over HTTP only."),
  resume: text.optional().describe("The shell command that reopens it on its machine. Served over HTTP only."),
  message: text,
  since: time,
  updatedAt: time,
  acknowledged: z.boolean(),
  stale: z.boolean(),
  ended: z.boolean(),
  wait: waitSchema.nullable().describe("The open wait that is due first."),
  ask: z
    .object({ id: z.string(), kind: z.enum(ASK_KINDS) })
    .nullable()
    .optional()
    .describe("What can be answered now, from the dashboard or a notification."),
  limit: z
    .object({ resetsAt: time.optional() })
    .optional()
    .describe("Present when a usage limit has stopped the agent."),
  mutedUntil: time.optional().describe("Present while the session's alerts are muted."),
});
export type Session = z.infer<typeof sessionSchema>;

/** Something that the person can do from a notification. Only the webhook gets these, since each holds a secret. */
export const alertActionSchema = z.object({
  action: z.string().describe("`acknowledge`, `allow` or `deny`."),
  label: z.string(),
  url: z.string().describe("A POST here does it, once, with no token and no body."),
  page: z.string().describe("A page with a button that does it, for where only a link can be shown."),
});
export type AlertAction = z.infer<typeof alertActionSchema>;

export const alertSchema = z.object({
  v: z.literal(1),
  id: z.string(),
  type: z.enum(ALERT_TYPES),
  at: time,
  silent: z.boolean(),
  title: z.string(),
  text: z.string(),
  reminder: z.boolean().optional(),
  next: z.string().optional().describe("The next action of the wait that expired or was resolved."),
  over: z.boolean().optional().describe("Its matter was over before it could be delivered. It is then also silent."),
  link: z.string().optional().describe("The session's page in the dashboard."),
  actions: z.array(alertActionSchema).optional(),
  session: sessionSchema.omit({ folder: true, resume: true }),
});
export type Alert = z.infer<typeof alertSchema>;

export const summarySchema = z.object({
  v: z.literal(1),
  status: z.enum(STATUSES).nullable(),
  counts: z.record(z.enum(STATUSES), z.int()),
  deliveryFailing: z.boolean(),
  mutedUntil: time.optional().describe("Present while all alerts are muted."),
});
export type Summary = z.infer<typeof summarySchema>;

export const gatewayMessageSchema = z.object({
  v: z.literal(1),
  online: z.boolean(),
  time,
  quiet: z.boolean(),
  utcOffset: z.int().describe("The gateway's time zone, in minutes east of UTC."),
});
export type GatewayMessage = z.infer<typeof gatewayMessageSchema>;
