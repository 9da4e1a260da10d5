import { UserError } from "@agentbeacon/contract";

/** Payloads change between an agent's versions, so each field is read on its own and may be missing. */
export type Fields = Readonly<Record<string, unknown>>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function list(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fields) : [];
}

/** The first of the values that is text. */
export function text(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === "string" && value !== "");
}

export function sessionIdOf(...values: unknown[]): string {
  const id = text(...values.map((value) => (typeof value === "number" ? String(value) : value)));
  if (id === undefined) throw new UserError("the payload names no session.");
  return id;
}
