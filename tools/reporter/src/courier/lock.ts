import { lstatSync, lutimesSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";
import { makeFolder, namesIn, parseWhole, unlessGone } from "../files.ts";
import { pathOf } from "../paths.ts";
import { identify, isRunning, type ProcessId, seemsRunning } from "../processes.ts";

// The lock is a row of numbered symbolic links, of which the highest names the holder. Taking over from a dead courier
// means making the next link, which only one process can do; deleting a stale lock file would let two through.

const RENEWED_WITHIN_MS = 60_000;

function linkPath(home: string, turn: number): string {
  return pathOf(home, "lock", String(turn));
}

function turns(home: string): number[] {
  return namesIn(pathOf(home, "lock")).map(Number).filter(Number.isInteger);
}

function latest(home: string): { turn: number; holder?: ProcessId } {
  const turn = Math.max(0, ...turns(home));
  return { turn, holder: parseWhole(unlessGone(() => readlinkSync(linkPath(home, turn))) ?? "null") };
}

/** Quick enough for a hook. In doubt it finds none, and the courier that is then started looks properly. */
export function livingCourier(home: string): ProcessId | undefined {
  const { turn, holder } = latest(home);
  if (!holder || !seemsRunning(holder)) return undefined;
  const renewedAt = lstatSync(linkPath(home, turn), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(Date.now() - renewedAt) < RENEWED_WITHIN_MS ? holder : undefined;
}

function takeTurn(home: string, turn: number, holder: ProcessId | undefined): boolean {
  try {
    symlinkSync(JSON.stringify(holder ?? null), linkPath(home, turn));
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
  const all = turns(home);
  if (Math.max(...all) !== turn) return false;
  for (const past of all) if (past < turn) rmSync(linkPath(home, past), { force: true });
  return true;
}

export interface Lock {
  /** False once the lock is lost, as when the home folder is deleted. */
  held(): boolean;
  renew(): void;
  release(): void;
}

/** The right to be this home's only courier, or null while another has it. */
export function acquireLock(home: string): Lock | null {
  makeFolder(pathOf(home, "lock"));
  const before = latest(home);
  const turn = before.turn + 1;
  if ((before.holder && isRunning(before.holder)) || !takeTurn(home, turn, identify(process.pid))) return null;
  const held = (): boolean => {
    const now = latest(home);
    return now.turn === turn && now.holder?.pid === process.pid;
  };
  return {
    held,
    renew: () => lutimesSync(linkPath(home, turn), new Date(), new Date()),
    release: () => void (held() && takeTurn(home, turn + 1, undefined)),
  };
}
