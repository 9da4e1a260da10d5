import { lstatSync, lutimesSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { codeOf } from "@agentbeacon/contract";
import { makeFolder, namesIn, parseWhole, unlessGone } from "#files";
import { digest } from "../digest.ts";
import { canSee, identify, isRunning, type ProcessId, seemsRunning } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";

// The lock is a series of numbered symbolic links, of which the highest names the holder. To take over from a dead
// courier, a process makes the next link, which only one can do. Deleting a stale lock file instead could let two take
// over.

export const RENEW_EVERY_MS = 5000;
const RENEWED_WITHIN_MS = { inView: 60_000, outOfView: 3 * RENEW_EVERY_MS };

interface Holder extends ProcessId {
  /** A digest of the spool's path. A copy of the folder has the same lock, and its holder serves only the original. */
  of?: string;
}

const pathDigest = ({ folder }: Spool): string => digest(realpathSync.native(folder));

function linkPath(spool: Spool, turn: number): string {
  return pathIn(spool, "lock", String(turn));
}

function turns(spool: Spool): number[] {
  return namesIn(pathIn(spool, "lock")).map(Number).filter(Number.isInteger);
}

function latest(spool: Spool): { turn: number; holder?: Holder } {
  const turn = Math.max(0, ...turns(spool));
  return { turn, holder: parseWhole(unlessGone(() => readlinkSync(linkPath(spool, turn))) ?? "null") };
}

function renewedWithin(spool: Spool, turn: number, ms: number): boolean {
  return Math.abs(Date.now() - (lstatSync(linkPath(spool, turn), { throwIfNoEntry: false })?.mtimeMs ?? 0)) < ms;
}

/** A holder in another container cannot be looked up, so it counts as alive for as long as it renews the lock. */
function isHeld(spool: Spool, turn: number, holder: Holder, lives: (holder: Holder) => boolean): boolean {
  if (!canSee(holder)) return renewedWithin(spool, turn, RENEWED_WITHIN_MS.outOfView);
  return lives(holder) && (holder.of === undefined || holder.of === pathDigest(spool));
}

/**
 * The spool's running courier, by a check quick enough for a hook. In doubt it finds none, and the courier that is then
 * started checks properly.
 */
export function livingCourier(spool: Spool): ProcessId | undefined {
  const { turn, holder } = latest(spool);
  const lives = (id: Holder): boolean => seemsRunning(id) && renewedWithin(spool, turn, RENEWED_WITHIN_MS.inView);
  return holder && isHeld(spool, turn, holder, lives) ? holder : undefined;
}

function takeTurn(spool: Spool, turn: number, holder: Holder | undefined): boolean {
  try {
    symlinkSync(JSON.stringify(holder ?? null), linkPath(spool, turn));
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
  const all = turns(spool);
  if (Math.max(...all) !== turn) return false;
  for (const past of all) if (past < turn) rmSync(linkPath(spool, past), { force: true });
  return true;
}

/** The folders of the spools whose lock this process has taken and not released. */
const taken = new Set<string>();

/** Whether this process is the spool's courier. It reads no file. */
export function isOwnSpool({ folder }: Spool): boolean {
  return taken.has(folder);
}

export interface Lock {
  /** False once the lock is lost, as when the home folder is deleted. */
  held(): boolean;
  renew(): void;
  release(): void;
}

/** The right to be this spool's only courier, or null while another has it. */
export function acquireLock(spool: Spool): Lock | null {
  makeFolder(pathIn(spool, "lock"));
  const before = latest(spool);
  const turn = before.turn + 1;
  if (before.holder && isHeld(spool, before.turn, before.holder, isRunning)) return null;
  const self = identify(process.pid);
  if (!takeTurn(spool, turn, self && { ...self, of: pathDigest(spool) })) return null;
  taken.add(spool.folder);
  const held = (): boolean => {
    const now = latest(spool);
    return now.turn === turn && now.holder?.pid === process.pid;
  };
  return {
    held,
    renew: () => lutimesSync(linkPath(spool, turn), new Date(), new Date()),
    release() {
      taken.delete(spool.folder);
      if (held()) takeTurn(spool, turn + 1, undefined);
    },
  };
}
