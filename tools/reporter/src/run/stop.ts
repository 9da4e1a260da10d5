import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { livingCourier } from "../courier/lock.ts";
import { canSee, type ProcessInfo, processes } from "../os/processes.ts";
import { spoolsIn } from "../spool/choose.ts";
import { sendSignal } from "./signals.ts";

const LOOK_MS = 100;

export interface Work {
  /** The command's, and its process group's if it has one. */
  pid: number;
  ownGroup: boolean;
  runFile?: string;
  home: string;
}

/** Only Linux shows a process's environment, and only to its owner. */
function startedUnder(runFile: string | undefined, { pid }: ProcessInfo): boolean {
  try {
    return readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`AGENTBEACON_RUN=${runFile}`);
  } catch {
    return false;
  }
}

/**
 * Returns a function that lists the work's living processes: its process group and all descendants, since agents give
 * each shell command a group of its own. At a terminal the group is shared with the calling script, so there an orphan
 * is recognised by `AGENTBEACON_RUN` in its environment.
 */
function finder({ pid, ownGroup, runFile, home }: Work): () => number[] {
  const terminal = processes.find(process.pid)?.terminal;
  const known = new Map([[pid, processes.find(pid)?.started]]);
  const belongs = (each: ProcessInfo): boolean =>
    known.get(each.pid) === each.started ||
    (ownGroup ? each.group === pid : each.terminal === terminal && startedUnder(runFile, each));

  return () => {
    const couriers = spoolsIn(home)
      .flatMap((spool) => livingCourier(spool) ?? [])
      .filter(canSee);
    const all = processes.all().filter((each) => !couriers.some((courier) => courier.pid === each.pid));
    const found = new Set(all.filter(belongs));
    for (const parent of found) {
      known.set(parent.pid, parent.started);
      for (const each of all) if (each.parent === parent.pid) found.add(each);
    }
    return [...found].map((each) => each.pid);
  };
}

/** Asks the work to end, and after the grace kills what is left of it. */
export async function stopWork(work: Work, graceMs: number): Promise<void> {
  const living = finder(work);
  // A process that is stopped takes its SIGTERM only once it goes on.
  for (const pid of living()) if (sendSignal(pid, "SIGTERM")) sendSignal(pid, "SIGCONT");
  for (const end = performance.now() + graceMs; performance.now() < end; await sleep(LOOK_MS)) {
    if (living().length === 0) return;
  }
  for (const pid of living()) sendSignal(pid, "SIGKILL");
  if (work.ownGroup) sendSignal(-work.pid, "SIGKILL");
}
