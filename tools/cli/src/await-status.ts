import { setTimeout as sleep } from "node:timers/promises";
import {
  isOutcome,
  messageOf,
  type Session,
  type Status,
  type StreamEvents,
  TIMING,
  UserError,
} from "@agentbeacon/contract";
import { openGateway, type Target } from "#client";
import { readLines } from "#reporter";

const RETRY_MS = 500;

export interface Goal {
  key: string;
  statuses: readonly Status[];
  timeoutMs?: number;
}

export interface Ending {
  /** `never`: it has ended otherwise, or has left the board. */
  how: "reached" | "never" | "timeout";
  /** As it was last seen. */
  session?: Session;
}

/** Not `readline`, which also breaks at a U+2028 in somebody's message. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const lines: string[] = [];
  const reader = readLines((line) => lines.push(line), console.error);
  for await (const chunk of chunks) {
    reader.write(chunk);
    yield* lines.splice(0);
  }
}

/** Each state of one session until the stream breaks, and null while it is not on the board. */
async function* statesOf(target: Target, key: string, stop: AbortSignal): AsyncGenerator<Session | null> {
  // The gateway speaks with every heartbeat, so a longer silence is a dead connection.
  const silence = new AbortController();
  const watchdog = setTimeout(() => silence.abort(), TIMING.silenceMs);
  try {
    const response = await openGateway(target, "/api/v1/stream", { signal: AbortSignal.any([stop, silence.signal]) });
    let event = "";
    for await (const line of linesOf(response)) {
      watchdog.refresh();
      const [, field, value = ""] = /^(event|data): (.*)/s.exec(line) ?? [];
      if (field === "event") event = value;
      if (field !== "data") continue;
      const data: Partial<StreamEvents["board"]> & Session = JSON.parse(value);
      if (event === "board") yield data.sessions?.find((session) => session.key === key) ?? null;
      else if (data.key === key) yield event === "left" ? null : data;
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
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
