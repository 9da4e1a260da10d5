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
  const open = unlessHidden(() => readdirSync(`/proc/${pid}/fd`))
    .flatMap((fd) => unlessHidden(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]))
    .filter((target) => target.startsWith("socket:"));
  // The tables hold all of the machine's connections, and take the kernel milliseconds to write.
  if (open.length === 0) return false;
  return ["tcp", "tcp6"]
    .flatMap((table) => unlessHidden(() => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n")))
    .map((row) => row.trim().split(/\s+/))
    .some((cells) => cells[3] === LISTENING && open.includes(`socket:[${cells[9]}]`));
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
