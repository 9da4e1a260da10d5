import { setTimeout as sleep } from "node:timers/promises";
import { isOutcome, messageOf, type Session, type Status, UserError } from "@agentbeacon/contract";
import { gatewayEvents, type Target } from "#client";

const RETRY_MS = 500;

/** The exit code, as `timeout` gives it. */
export const TIMED_OUT = 124;

export interface Goal {
  key: string;
  statuses: readonly Status[];
  timeoutMs?: number;
}

export interface Ending {
  /** `never`: the session has ended with another status, or has left the board. */
  how: "reached" | "never" | "timeout";
  /** The session as it was last seen. */
  session?: Session;
}

/** Yields each state of one session until the stream breaks, and null while it is not on the board. */
async function* statesOf(target: Target, key: string, stop: AbortSignal): AsyncGenerator<Session | null> {
  for await (const { name, data } of gatewayEvents(target, stop)) {
    if (name === "board") yield data.sessions.find((session) => session.key === key) ?? null;
    else if (name === "session" && data.key === key) yield data;
    else if (name === "left" && data.key === key) yield null;
  }
}

/** Blocks until the session has one of the statuses. It may not exist yet, and the gateway may restart meanwhile. */
export async function awaitStatus(target: Target, goal: Goal, warn: (problem: string) => void): Promise<Ending> {
  const stop = goal.timeoutMs === undefined ? new AbortController().signal : AbortSignal.timeout(goal.timeoutMs);
  let session: Session | undefined;
  let warned = false;
  while (!stop.aborted) {
    try {
      for await (const state of statesOf(target, goal.key, stop)) {
        warned = false;
        if (!state && session) return { how: "never", session };
        if (!state) continue;
        session = state;
        if (goal.statuses.includes(state.status)) return { how: "reached", session };
        if (state.ended && isOutcome(state.status) && !state.wait) return { how: "never", session };
      }
    } catch (error) {
      if (error instanceof UserError && error.code !== "unreachable") throw error;
      if (stop.aborted) break;
      if (!warned) warn(`${error instanceof UserError ? "" : "lost the gateway: "}${messageOf(error)}\nStill trying.`);
      warned = true;
    }
    await sleep(RETRY_MS);
  }
  return { how: "timeout", session };
}
