import { readdirSync, readFileSync } from "node:fs";

interface Running {
  pid?: number;
}

function statusField({ pid }: Running, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
}

export const residentMegabytes = (child: Running): number => (statusField(child, "VmRSS") * 1024) / 1e6;

/** The most that has been resident so far. */
export const peakMegabytes = (child: Running): number => (statusField(child, "VmHWM") * 1024) / 1e6;

/** How often the main thread has gone to sleep, and so been woken. */
export const wakeUps = (child: Running): number => statusField(child, "voluntary_ctxt_switches");

/** The processor time that the process has used, over all its threads. */
export function cpuMilliseconds({ pid }: Running): number {
  const nanoseconds = (thread: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
}
