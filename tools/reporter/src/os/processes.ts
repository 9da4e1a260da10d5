import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";
import { unlessGone } from "#files";
import { digest } from "../digest.ts";

/** One process, told from a later one with the same pid by `started`. */
export interface ProcessId {
  pid: number;
  started: string;
  /** The `processView` in which the pid means this process. Absent in what the first release wrote. */
  view?: string;
}

export interface ProcessInfo extends ProcessId {
  parent: number;
  group?: number;
  /** The device of its terminal, if it has one. */
  terminal?: string;
  args(): string[];
}

/** Where processes are read from: /proc on Linux, `ps` on macOS. Zombies count as gone. */
export interface ProcessTable {
  find(pid: number): ProcessInfo | undefined;
  /** Those of the pids that live, in one lookup. */
  findEach(pids: readonly number[]): ProcessInfo[];
  all(): ProcessInfo[];
  /**
   * Returns a function that gives the pids that have appeared since its last call, at far less cost than `all`. That
   * gives undefined when it cannot tell, as at its first call.
   */
  followBirths(): () => number[] | undefined;
  /** When it started, by the wall clock, to within a second. */
  startedAt(id: ProcessId): number;
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return "";
    throw error;
  }
}

const PTS_MAJOR = 136;
const MS_PER_TICK = 10;

/** Trying more pids than this, one by one, costs as much as reading all processes. */
const MOST_PIDS_TRIED = 2000;

/**
 * Pids are given out in rising order, so the new processes are those between the newest pid then and now. A pid is
 * given out a moment before its process can be seen, so each is tried twice.
 */
export function birthsBy(newestPid: () => number, exists: (pid: number) => boolean): () => number[] | undefined {
  let [earlier, last] = [Number.NaN, Number.NaN];
  return () => {
    const [from, newest] = [earlier, newestPid()];
    const canTell = newest >= last && newest - from <= MOST_PIDS_TRIED;
    [earlier, last] = [canTell ? last : newest, newest];
    return canTell ? Array.from({ length: newest - from }, (_, index) => from + 1 + index).filter(exists) : undefined;
  };
}

export const procTable: ProcessTable = {
  find(pid) {
    const stat = readProc(`${pid}/stat`);
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!stat || fields[0] === "Z" || fields[0] === "X") return undefined;
    // A thread has an id among the pids, and is told by having no exit signal.
    if (fields[35] === "-1") return undefined;
    const device = Number(fields[4]);
    const minor = (device & 0xff) | ((device >> 12) & 0xfff00);
    return {
      pid,
      started: fields[19] ?? "",
      parent: Number(fields[1]),
      group: Number(fields[2]),
      terminal: device ? `/dev/${((device >> 8) & 0xfff) === PTS_MAJOR ? "pts/" : "tty"}${minor}` : undefined,
      args: () => readProc(`${pid}/cmdline`).split("\0").filter(Boolean),
    };
  },
  findEach: (pids) => pids.flatMap((pid) => procTable.find(pid) ?? []),
  all: () => procTable.findEach(readdirSync("/proc").map(Number).filter(Number.isInteger)),
  followBirths: () =>
    birthsBy(
      () => Number.parseInt(readProc("sys/kernel/ns_last_pid"), 10),
      (pid) => existsSync(`/proc/${pid}`),
    ),
  startedAt: ({ started }) => Date.now() - Number.parseFloat(readProc("uptime")) * 1000 + Number(started) * MS_PER_TICK,
};

function ps(selection: string[]): ProcessInfo[] {
  // Loaded only here: most hooks never need it, and it is slow to load.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const columns = ["pid", "ppid", "pgid", "stat", "tty", "lstart", "args"].flatMap((name) => ["-o", `${name}=`]);
  const { stdout, error, signal } = spawnSync("/bin/ps", ["-ww", ...selection, ...columns], {
    encoding: "utf8",
    env: { LC_TIME: "C", LC_CTYPE: "UTF-8", TZ: "UTC" },
    maxBuffer: 64 * 1024 * 1024,
    timeout: 5000,
  });
  // An empty list would read as the death of every agent.
  if (error || signal) throw error ?? new Error(`ps was ended by ${signal}`);
  return stdout.split("\n").flatMap((line) => {
    const [, pid, parent, group, state = "Z", tty = "?", started = "", args = ""] =
      /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\S+)\s+(\w+ \w+ +\d+ [\d:]+ \d+)\s+(.*)/.exec(line) ?? [];
    if (state.startsWith("Z")) return [];
    const terminal = tty.startsWith("?") ? undefined : `/dev/${tty}`;
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started,
      terminal,
      args: () => args.replaceAll("\\012", "\n").split(" "),
    };
  });
}

/** macOS does not publish its newest pid, but running a program that does nothing shows it. */
function newestPid(): number {
  const { pid, error } = process
    .getBuiltinModule("node:child_process")
    .spawnSync("/usr/bin/true", { stdio: "ignore", env: {} });
  if (error) throw error;
  return pid;
}

/** Unlike `answersSignal`, it counts another user's process, such as a command under `sudo`. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

export const psTable: ProcessTable = {
  find: (pid) => ps(["-p", String(pid)])[0],
  findEach: (pids) => (pids.length > 0 ? ps(["-p", pids.join()]) : []),
  all: () => ps(["-A"]),
  followBirths: () => birthsBy(newestPid, exists),
  startedAt: ({ started }) => Date.parse(`${started} UTC`) + 999,
};

export const processes: ProcessTable = process.platform === "linux" ? procTable : psTable;

/** These variables, as a process was started with them. Another user's process shows none. */
export function environmentOf(pid: number, names: readonly string[]): Record<string, string> {
  // `ps -E` prints them after the arguments, with only spaces between.
  const all =
    processes === procTable
      ? readProc(`${pid}/environ`).split("\0")
      : (ps(["-E", "-p", String(pid)])[0]?.args() ?? []).join(" ").split(/ (?=\w+=)/);
  const pairs = all.map((entry) => /^(\w+)=(.*)/s.exec(entry)?.slice(1) ?? []);
  return Object.fromEntries(pairs.filter(([name = ""]) => names.includes(name)));
}

let ownView: string | undefined;

/**
 * Names the processes that can be seen from here. A home folder may be shared with a container, or with another machine,
 * where the same pid is another process or none.
 */
export function processView(): string {
  const onLinux = (): (string | undefined)[] => [
    unlessGone(() => readlinkSync("/proc/self/ns/pid")),
    unlessGone(() => readFileSync("/etc/machine-id", "utf8")),
  ];
  ownView ??= digest([process.platform, ...(process.platform === "linux" ? onLinux() : [])].join());
  return ownView;
}

/** Whether it can be told from here if that process lives. */
export function canSee({ view = processView() }: ProcessId): boolean {
  return view === processView();
}

/** The processes above one, the nearest first. */
export function ancestorsOf({ parent }: Pick<ProcessInfo, "parent">): ProcessInfo[] {
  const found = parent > 0 ? processes.find(parent) : undefined;
  return found ? [found, ...ancestorsOf(found)] : [];
}

export function identify(pid: number): ProcessId | undefined {
  const found = processes.find(pid);
  return found && { pid, started: found.started, view: processView() };
}

export function isRunning({ pid, started }: ProcessId): boolean {
  return processes.find(pid)?.started === started;
}

export function answersSignal(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** As `isRunning`, but it starts no program. So on macOS it is fooled by a pid that has been used again. */
export function seemsRunning(id: ProcessId): boolean {
  return processes === procTable ? isRunning(id) : answersSignal(id.pid);
}
