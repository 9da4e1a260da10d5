import type { Observation } from "@agentbeacon/contract";
import type { ObservationDraft } from "./adapter.ts";

export type Names = Pick<Observation, "givenTitle" | "ownTitle">;

/** Where an agent writes the names of a session, of which no hook tells. */
export interface NameSource {
  fileOf(transcript: string): string;
  /** A file that only grows need not be read again before byte `from`. */
  read(file: string, sessionId: string, from: number): Names;
}

/**
 * An observation that carries names and changes nothing else. It is the end of a task that never began, because a
 * gateway of the first release would refuse a kind of its own.
 */
export function namesDraft(names: Names): ObservationDraft {
  return { kind: "task_ended", id: "naming", ...names };
}
