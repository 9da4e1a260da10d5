import type { z } from "zod";
import { UserError } from "../errors.ts";

/** The parsed value, or a UserError that names each field at fault. */
export function parseInput<T extends z.ZodType>(schema: T, input: unknown): z.output<T> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new UserError(faults.join("; "));
}
