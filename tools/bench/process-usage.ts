import type { ChildProcess } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

function statusField({ pid }: ChildProcess, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
}

export const residentMegabytes = (child: ChildProcess): number => (statusField(child, "VmRSS") * 1024) / 1e6;

/** How often the main thread has gone to sleep, and so been woken. */
export const wakeUps = (child: ChildProcess): number => statusField(child, "voluntary_ctxt_switches");

/** The processor time that the process has used, over all its threads. */
export function cpuMilliseconds({ pid }: ChildProcess): number {
  const nanoseconds = (thread: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
}
