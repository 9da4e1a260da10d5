import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { STATUSES } from "../status.ts";
import { isoTime, label, message, name, optional, statusAmong, task } from "./fields.ts";

const waitRequestSchema = z.object(
  {
    id: optional(name),
    deadline: optional(name).describe("A duration such as 20m, or an ISO time."),
    next: optional(task).describe("What should happen once the wait is over."),
    onDeadline: optional(statusAmong(["needs_attention", "failed"])),
  },
  { error: 'must be an object, such as {"deadline":"20m"}' },
);

/** What the MCP tool takes: a report without `id` and `at`. */
export const declarationSchema = z.object(
  {
    status: statusAmong(STATUSES),
    agent: optional(name),
    sessionId: optional(name),
    subagent: optional(name).describe("Set when a subagent speaks: its result does not end the session."),
    project: optional(label),
    branch: optional(label),
    task: optional(task),
    message: optional(message),
    wait: optional(waitRequestSchema),
    resolves: optional(z.array(name, { error: "must be a list of wait ids" }).max(LIMITS.waitsPerSession)),
  },
  { error: 'must be a JSON object, such as {"status":"working"}' },
);
export type Declaration = z.output<typeof declarationSchema>;

export const reportSchema = declarationSchema.extend({ id: optional(name), at: optional(isoTime) });
export type Report = z.output<typeof reportSchema>;
export type ReportInput = z.input<typeof reportSchema>;

export const resolutionSchema = z.object({ outcome: statusAmong(["completed", "failed"]), message: optional(message) });
export type Resolution = z.output<typeof resolutionSchema>;

const episode = z.number().int().nonnegative();

export const ackRequestSchema = z.object({ episode: optional(episode) });

export const ackCommandSchema = z.union(
  [
    z.object({ key: z.string(), episode: optional(episode) }),
    z.object({ all: z.literal(true), upTo: optional(episode) }),
  ],
  { error: 'must be {"key":"…"} or {"all":true}' },
);
export type AckCommand = z.output<typeof ackCommandSchema>;
