import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { normaliseStatus } from "../status.ts";
import { cutText, oneLine, plainText } from "../text.ts";

/** Null and blank both mean absent. */
export function optional<T extends z.ZodType>(
  schema: T,
): z.ZodOptional<z.ZodType<z.output<T> | undefined, z.input<T> | null | undefined>> {
  return schema
    .nullish()
    .transform((value) => (value === null || value === "" ? undefined : value))
    .optional() as never;
}

const textOrNumber = z.union([z.string(), z.number()], { error: "must be text" });

/** A name or an id. A number is its text. */
export const name = textOrNumber
  .transform((value) => String(value).toWellFormed().trim())
  .refine((value) => value.length <= LIMITS.idChars, `is over the limit of ${LIMITS.idChars} characters`);

export const message = textOrNumber.transform((value) => cutText(plainText(String(value)), LIMITS.messageChars));
export const task = textOrNumber.transform((value) => cutText(oneLine(String(value)), LIMITS.taskChars));
export const label = textOrNumber.transform((value) => cutText(oneLine(String(value)), LIMITS.labelChars));

/** One of some statuses, however it is spelled. */
export function statusAmong<const T extends readonly [string, ...string[]]>(statuses: T): z.ZodType<T[number], string> {
  const choices = `one of ${statuses.join(", ")}`;
  return z
    .string({ error: ({ input }) => `${input == null ? "is required:" : "must be"} ${choices}` })
    .transform(normaliseStatus)
    .pipe(z.enum(statuses, { error: ({ input }) => `"${cutText(String(input), 40)}" is not ${choices}` }))
    .meta({ examples: [...statuses] }) as never;
}

const TIME_FORM = "must be an ISO time with a zone, such as 2030-01-02T03:04:05Z";

/** Also as Python and `date` print it: with a space for the T, or no colon in the offset. */
export const isoTime = z
  .string({ error: TIME_FORM })
  .transform((text) =>
    text
      .trim()
      .replace(" ", "T")
      .replace(/([+-]\d\d)(\d\d)$/, "$1:$2"),
  )
  .pipe(z.iso.datetime({ offset: true, error: TIME_FORM }))
  .meta({ format: "date-time" });
