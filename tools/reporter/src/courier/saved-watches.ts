import type { Observation } from "@agentbeacon/contract";
import { readJson } from "#files";
import { pathIn, type Spool } from "../paths.ts";
import { SPOOL_FORMAT } from "../spool/entry.ts";
import type { Watch } from "./watches.ts";

/** The file that lets the next courier carry on after this one is killed. */
export interface SavedWatches {
  v: typeof SPOOL_FORMAT;
  /** The last entry that is reflected here. */
  through: number;
  watches: Watch[];
  /** The numbers of the waiting entries that are not routine. Absent, none counts as routine. */
  needed?: number[];
}

/** The first release saved watches without a recap. This builds one from the watch's open turn and dialogs. */
function withRecap(watch: Watch, through: number): Watch {
  if (watch.recap) return watch;
  const { agent, sessionId, attended, turnAt } = watch;
  const about = { agent, sessionId, attended };
  const dialogs = watch.dialogs.map((dialog, index) => ({
    ...dialog,
    seq: through - watch.dialogs.length + index + 1,
  }));
  const recap = dialogs.map(({ seq, actor, call, reason, at }) => ({
    seq,
    observation: { ...about, kind: "blocked", actor, call, reason, at } as Observation,
  }));
  const firstSeq = through - dialogs.length;
  if (turnAt !== undefined) recap.unshift({ seq: firstSeq, observation: { ...about, kind: "prompt", at: turnAt } });
  return { ...watch, dialogs, recap, firstSeq };
}

export function readWatches(spool: Spool): SavedWatches {
  const saved = readJson<SavedWatches>(pathIn(spool, "watches"));
  if (saved?.v !== SPOOL_FORMAT) return { v: SPOOL_FORMAT, through: 0, watches: [] };
  // Give each rebuilt recap its own range of sequence numbers, since no two observations of a batch may share one.
  let below = saved.through;
  const watches = saved.watches.map((watch) => {
    const whole = withRecap(watch, below);
    if (whole !== watch) below = whole.firstSeq - 1;
    return whole;
  });
  return { ...saved, watches };
}
