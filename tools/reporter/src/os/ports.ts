import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";

const LISTENING = "0A";

/** A process may end at any moment, and another user's cannot be read. Either way it shows no port. */
function unlessHidden<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return [];
    throw error;
  }
}

function listensOnLinux(pid: number): boolean {
  const rows = ["tcp", "tcp6"].flatMap((table) =>
    unlessHidden(() => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n")),
  );
  const sockets = rows
    .map((row) => row.trim().split(/\s+/))
    .flatMap((cells) => (cells[3] === LISTENING ? `socket:[${cells[9]}]` : []));
  return unlessHidden(() => readdirSync(`/proc/${pid}/fd`))
    .flatMap((fd) => unlessHidden(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]))
    .some((target) => sockets.includes(target));
}

/** Whether any of these processes listens on a TCP port. */
export function anyListens(pids: readonly number[]): boolean {
  if (process.platform === "linux") return pids.some(listensOnLinux);
  if (pids.length === 0) return false;
  const args = ["-t", "-nP", "-a", "-p", pids.join(), "-iTCP", "-sTCP:LISTEN"];
  const { stdout, error } = spawnSync("/usr/sbin/lsof", args, { encoding: "utf8", timeout: 5000 });
  if (error) throw error;
  return stdout.trim() !== "";
}
