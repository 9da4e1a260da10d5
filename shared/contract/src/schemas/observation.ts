import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { plainText } from "../text.ts";
import { label, message, name, optional, statusAmong, task } from "./fields.ts";
import { declarationSchema } from "./report.ts";

/** Milliseconds since 1970 on the work machine's clock, which may be wrong. */
const machineTime = z.number().nonnegative().max(8e15);
const flag = optional(z.boolean());

/** Any short text that is the same in a tool call's start, its dialog and its end. */
const call = optional(name);

/** A path or a command, which any change would falsify. One that is not a plain line is left out. */
const verbatim = optional(
  z
    .string()
    .transform((text) =>
      text.length <= LIMITS.pathChars && !/[\n\t]/.test(text) && plainText(text) === text ? text : "",
    ),
);

const backgroundTaskSchema = z.object({
  /** For a subagent, the `actor` of its own observations. */
  id: name,
  type: z.enum(["subagent", "shell"]),
  description: optional(label),
  /** A dev server or a watcher: nothing waits for it. */
  endless: flag,
  /** For a scheduled wake-up: how long until it should fire. */
  wakesInMs: optional(machineTime),
});
export type BackgroundTask = z.output<typeof backgroundTaskSchema>;

/** `resetsAt` is milliseconds since 1970. With `sleeps`, the agent waits for the reset and then goes on by itself. */
const limit = optional(z.object({ resetsAt: optional(machineTime), sleeps: flag }));

/**
 * What the whole last message means: `blocked` on the person, `unsure`, or `done`. `dialog` is for a turn that ends at
 * a dialog. It is plain text, so that a gateway takes a value that a later version adds.
 */
const closing = optional(name);

const about = {
  at: machineTime,
  agent: name,
  sessionId: name,
  /** The subagent that acted. Absent for the main agent. */
  actor: optional(name),
  project: optional(label),
  branch: optional(label),
  /** The name that the person gave the session. */
  givenTitle: optional(label),
  /** The agent's own title for it. */
  ownTitle: optional(label),
  /** With `~` for the home folder. */
  folder: verbatim,
  /** The shell command that reopens the session. */
  resume: verbatim,
  attended: flag,
  /** The gateway once confirmed this, and has since lost it. */
  resent: flag,
  /** The session lives within a tool call of another, which gets its result. Absent, that stays as it was. */
  helper: flag,
};

/** What a work machine saw. Each kind says only what happened; the gateway decides what it means. */
export const observationSchema = z.discriminatedUnion("kind", [
  /** A turn began. `automatic` when it was not the person who began it. */
  z.object({
    ...about,
    kind: z.literal("prompt"),
    task: optional(task),
    automatic: flag,
    /** An automatic turn that a timer began. */
    scheduled: flag,
    /** The end of the last turn does not count: another hook has refused it. */
    withdraws: flag,
    /** It applies only while the `turn_ended` with this `at` is still the last word. */
    follows: optional(machineTime),
  }),

  /**
   * The actor is at work. With `call`, only that call is known to be past its dialog; without, all of the actor's are.
   * `finished` marks the end of a tool, which cannot begin a turn.
   */
  z.object({ ...about, kind: z.literal("activity"), call, finished: flag }),

  /**
   * `blocked`: a dialog is open. `echo` marks the agent's follow-up notification of one, which counts only when no
   * dialog is known.
   */
  z.object({
    ...about,
    kind: z.literal("blocked"),
    reason: z.enum(["permission", "question"]),
    message: optional(message),
    call,
    echo: flag,
    /** The work machine is about to offer an ask for it. */
    answerable: flag,
  }),

  /** A dialog was answered, or its approved command has started. */
  z.object({ ...about, kind: z.literal("unblocked"), call, refused: flag }),

  /** The person stopped the turn. */
  z.object({ ...about, kind: z.literal("interrupted") }),

  z.object({ ...about, kind: z.literal("task_started"), background: backgroundTaskSchema }),
  z.object({ ...about, kind: z.literal("task_ended"), id: name }),

  /**
   * `ending` is the closing punctuation of the whole last message, for when `message` is cut or withheld.
   * `background` is all that still runs, where the agent says so; absent, the started tasks that have not ended count.
   */
  z.object({
    ...about,
    kind: z.literal("turn_ended"),
    message: optional(message),
    ending: optional(label),
    closing,
    background: optional(z.array(backgroundTaskSchema)),
  }),

  /** An API error or a usage limit ended the turn. */
  z.object({ ...about, kind: z.literal("turn_failed"), message: optional(message), limit }),

  /** The agent closed the session, or with `died`, its process is gone without having done so. */
  z.object({
    ...about,
    kind: z.literal("ended"),
    died: flag,
    /** The person closed it, or was typing on that machine just then. False if the agent says that they did not. */
    byPerson: flag,
  }),

  /** A call of the status tool. Its `agent` and `sessionId` give way to the observation's. */
  z.object({ ...about, kind: z.literal("declared"), declaration: declarationSchema }),

  /** A supervisor took the session over: from here only `run_ended` can complete it. */
  z.object({
    ...about,
    kind: z.literal("run_started"),
    task: optional(task),
    deadlineMs: optional(z.number().positive().max(LIMITS.longestWaitMs)),
    /** With `stop`, the supervisor ends the work at the deadline and says so itself. */
    onDeadline: optional(z.enum(["alert", "stop"])),
    requireVerdict: flag,
  }),

  z.object({
    ...about,
    kind: z.literal("run_ended"),
    /** Absent when the supervisor itself died, or could not hear the agent and so cannot vouch for an exit with 0. */
    exitCode: optional(z.int()),
    /** What the supervisor may have missed, in a sentence for the alert. */
    caveat: optional(task),
    /** The supervisor ended the work at its deadline. */
    stopped: flag,
    /** The result that the command printed, if it printed one. */
    result: optional(
      z.object({
        outcome: statusAmong(["completed", "failed"]),
        message: optional(message),
        /** The permissions that nobody could grant. */
        refused: optional(task),
        /** The agent gave up on subagents that were still at work. */
        abandoned: flag,
        /** Such as `$0.42`. */
        cost: optional(label),
        closing,
        limit,
      }),
    ),
  }),
]);
export type Observation = z.output<typeof observationSchema>;
export type ObservationOf<Kind extends Observation["kind"]> = Extract<Observation, { kind: Kind }>;

/** Every batch is also the machine's heartbeat, so one may be empty. */
export const batchSchema = z.object({
  v: z.literal(1),
  /** Names the sequence. A spool that starts numbering again takes a new id. */
  spool: name,
  /** The `through` that the courier expects the gateway to have, -1 at first. With any other, nothing is applied. */
  after: optional(z.int().min(-1)),
  sentAt: machineTime,
  /** When the person last touched this machine's keyboard or mouse. */
  presentAt: optional(machineTime),
  /** The courier has nothing left to watch, and its heartbeats stop here. */
  final: flag,
  /** `seq` rises within a spool, with or without gaps. Each is checked by itself, so a bad one cannot wedge the rest. */
  observations: z
    .array(z.looseObject({ seq: z.int().nonnegative() }))
    .max(LIMITS.observationsPerBatch, `is over the limit of ${LIMITS.observationsPerBatch} a batch`),
});
export type Batch = z.output<typeof batchSchema>;
