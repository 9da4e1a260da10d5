import { statSync, writeFileSync } from "node:fs";
import type { Agent } from "@agentbeacon/contract";
import { makeFolder, namesIn, readJson } from "#files";
import { livingCourier } from "../courier/lock.ts";
import { pathIn, pathOf, type Spool } from "../paths.ts";
import { type Numbering, SPOOL_LIMIT } from "./entry.ts";

/** How the courier's sending goes. Times are milliseconds since 1970. */
export interface Delivery {
  deliveredAt?: number;
  /** The last attempt's fault, with its remedy. Absent once an attempt succeeds. */
  error?: { message: string; at: number; since: number };
}

export interface SpoolState extends Delivery {
  waiting: number;
  limit: number;
  oldestAt?: number;
  /** Entries that were set aside as damaged, or as written by a later version. */
  unreadable: number;
  courierPid?: number;
  /** When it was found that a copy of this spool reports too. */
  copiedAt?: number;
  logFile: string;
}

export function readDelivery(spool: Spool): Delivery {
  return readJson<Delivery>(pathIn(spool, "delivery")) ?? {};
}

function writtenAt(path: string | undefined): number | undefined {
  return path === undefined ? undefined : statSync(path, { throwIfNoEntry: false })?.mtime.getTime();
}

export function readSpoolState(spool: Spool): SpoolState {
  const waiting = (["queue", "incoming"] as const).flatMap((folder) =>
    namesIn(pathIn(spool, folder)).map((name) => pathIn(spool, folder, name)),
  );
  return {
    ...readDelivery(spool),
    waiting: waiting.length,
    limit: SPOOL_LIMIT,
    oldestAt: writtenAt(waiting[0]),
    unreadable: namesIn(pathIn(spool, "unreadable")).length,
    courierPid: livingCourier(spool)?.pid,
    copiedAt: readJson<Numbering>(pathIn(spool, "numbering"))?.copiedAt,
    logFile: pathOf(spool.home, "log"),
  };
}

/** The hooks that the first release installed do not come through the launcher, and are noted apart from those that do. */
function hookNote(home: string, agent: Agent, launched: boolean): string {
  return pathOf(home, "lastHooks", launched ? `${agent}.launched` : agent);
}

export function lastLaunchedHookAt(home: string, agent: Agent): number | undefined {
  return writtenAt(hookNote(home, agent, true));
}

/** When that agent last ran the hook with a payload that names a session. */
export function lastHookAt(home: string, agent: Agent): number | undefined {
  return Math.max(lastLaunchedHookAt(home, agent) ?? 0, writtenAt(hookNote(home, agent, false)) ?? 0) || undefined;
}

export function noteHook(home: string, agent: Agent, { launched = false } = {}): void {
  makeFolder(pathOf(home, "lastHooks"));
  writeFileSync(hookNote(home, agent, launched), "");
}
