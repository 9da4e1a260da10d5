import { namesIn, readJson, writeJson } from "#files";
import { pathIn, type Spool } from "../paths.ts";
import { outgoing } from "../privacy/outgoing.ts";
import type { Recap, Watch } from "./watches.ts";

// A gateway restored from a backup still shows sessions that have ended since. So each ended session's recap is kept
// for resending, without its texts, in a file named for its last and first sequence numbers.

const padded = (seq: number): string => String(seq).padStart(16, "0");

export function keepPast(spool: Spool, { firstSeq, recap }: Watch): void {
  const lastSeq = recap.at(-1)?.seq ?? firstSeq;
  if (lastSeq === firstSeq) return;
  const bare = recap.map(({ seq, observation }) => ({ seq, observation: outgoing(observation, false) }));
  writeJson(pathIn(spool, "past", `${padded(lastSeq)}-${padded(firstSeq)}`), bare);
}

/** The recaps of the ended sessions that were under way at this number. */
export function pastAround(spool: Spool, seq: number): Recap {
  return namesIn(pathIn(spool, "past")).flatMap((name) => {
    const [last = 0, first = 0] = name.split("-").map(Number);
    return first <= seq && seq < last ? (readJson<Recap>(pathIn(spool, "past", name)) ?? []) : [];
  });
}
