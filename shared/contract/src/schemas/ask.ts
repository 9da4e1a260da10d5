import { z } from "zod";
import { type AnswerForm, ASK_KINDS, type AskKind, withEscapes } from "../answers.ts";
import { LIMITS } from "../limits.ts";
import { plainText, utf8Bytes } from "../text.ts";
import { name, optional } from "./fields.ts";

/** Random, and made on the work machine. */
const randomId = z.string().regex(/^[\w-]{16,40}$/, "must be 16 to 40 letters, digits, dashes and underscores");

const shown = z
  .string()
  .transform(withEscapes)
  .refine((text) => utf8Bytes(text) <= LIMITS.askBytes, `is over the limit of ${LIMITS.askBytes} bytes`);

const askContentSchema = z.object({
  id: randomId,
  kind: z.enum(ASK_KINDS),
  /** The tool, its folder and every input; or the questions, the plan, or a turn's last message. */
  text: shown,
  /** Nothing of it was cut, masked or withheld. */
  whole: z.boolean(),
  /** Why the agent wants it, in its own words. */
  explanation: optional(shown),
  questions: z
    .array(z.object({ text: shown, multiple: z.boolean(), options: z.array(shown).min(1).max(LIMITS.askOptions) }))
    .max(LIMITS.askQuestions),
  deniable: z.boolean(),
});
/** What a work machine shows of a dialog. It never changes. */
export type AskContent = z.output<typeof askContentSchema>;

/** `actor` and `call` name the dialog, as in the `blocked` observation that opened it. A reply has neither. */
const askOfferSchema = z.object({
  agent: name,
  sessionId: name,
  actor: optional(name),
  call: optional(name),
  content: askContentSchema,
});
export type AskOffer = z.output<typeof askOfferSchema>;

/** `POST /api/v1/asks`: a courier says what can be answered, and what no longer can. */
export const askNewsSchema = z.object({
  /** The name under which it listens for the answers. */
  link: randomId,
  offer: optional(askOfferSchema),
  closed: z.array(z.object({ id: randomId, applied: z.boolean() })).max(LIMITS.observationsPerBatch),
});
export type AskNews = z.output<typeof askNewsSchema>;

export interface AskNewsAnswer {
  /** The gateway knows of no such dialog yet, so the offer should be made again later. */
  early: boolean;
}

const typed = (limit: number): z.ZodType<string, string> =>
  z
    .string({ error: "must be text" })
    .transform(plainText)
    .refine((text) => text.length <= limit, `is over the limit of ${limit} characters`);

export type Answer =
  { decision: "allow" } | { decision: "deny"; message?: string } | { answers: string[][] } | { text: string };

/** `POST /api/v1/asks/:id/answer`. A field that it does not know is refused: `always`, ignored, would mislead. */
export const answerSchema = z
  .strictObject({
    decision: optional(z.enum(["allow", "deny"], { error: 'must be "allow" or "deny"' })),
    message: optional(typed(LIMITS.messageChars)),
    answers: optional(
      z.array(z.array(z.string(), { error: "must be a list of options" }), {
        error: "must be a list with one list of options for each question",
      }),
    ),
    text: optional(typed(LIMITS.replyChars)),
  })
  .transform(({ decision, message, answers, text }, context): Answer => {
    const refuse = (why: string): never => {
      context.addIssue(why);
      return z.NEVER;
    };
    if ([decision, answers, text].filter(Boolean).length !== 1)
      return refuse("an answer has exactly one of decision, answers and text");
    if (message && decision !== "deny") return refuse("only a denial can carry a message");
    if (decision) return decision === "deny" && message ? { decision, message } : { decision };
    return answers ? { answers } : { text: text as string };
  });

/** `sent`: the gateway has an answer. `applied`: the work machine has confirmed it. `gone`: it is over without one. */
export type AskState = "open" | "sent" | "applied" | "gone";

/** `GET /api/v1/asks/:id` gives `{ ask }`. Its texts are empty once its dialog has closed. */
export interface Ask {
  id: string;
  kind: AskKind;
  key: string;
  text: string;
  whole: boolean;
  explanation: string | null;
  /** One list for each question, as in an answer's `answers`. */
  options: string[][];
  questions: { text: string; multiple: boolean }[];
  /** The answers that it takes now. */
  takes: AnswerForm[];
  state: AskState;
  /** The answer that was sent, and the token that sent it. */
  answered: { form: AnswerForm; by: string } | null;
}
