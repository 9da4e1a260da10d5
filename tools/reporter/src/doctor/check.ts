import { formatDuration, UserError } from "@agentbeacon/contract";

/** One link of the chain from an agent to the phone. A warning is something that may be as the person wants it. */
export type Check = { name: string; detail: string } & (
  | { state: "ok" | "off"; remedy?: string }
  | { state: "warning" | "failed"; remedy: string }
);

/** A UserError says what happened on its first line, and what to do on the rest. */
export function failure(name: string, error: unknown, remedy: string): Check {
  if (!(error instanceof UserError)) throw error;
  const [detail = "", ...advice] = error.message.split("\n");
  return { name, state: "failed", detail, remedy: advice.join(" ") || remedy };
}

export function ago(at: number): string {
  return `${formatDuration(Date.now() - at)} ago`;
}
