import { statSync, writeFileSync } from "node:fs";
import type { Agent } from "@agentbeacon/contract";
import { livingCourier } from "../courier/lock.ts";
import { makeFolder, namesIn, readJson } from "../files.ts";
import { pathOf } from "../paths.ts";
import { SPOOL_LIMIT } from "./entry.ts";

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
  logFile: string;
}

export function readDelivery(home: string): Delivery {
  return readJson<Delivery>(pathOf(home, "delivery")) ?? {};
}

function writtenAt(path: string | undefined): number | undefined {
  return path === undefined ? undefined : statSync(path, { throwIfNoEntry: false })?.mtime.getTime();
}

export function readSpoolState(home: string): SpoolState {
  const waiting = (["queue", "incoming"] as const).flatMap((folder) =>
    namesIn(pathOf(home, folder)).map((name) => pathOf(home, folder, name)),
  );
  return {
    ...readDelivery(home),
    waiting: waiting.length,
    limit: SPOOL_LIMIT,
    oldestAt: writtenAt(waiting[0]),
    unreadable: namesIn(pathOf(home, "unreadable")).length,
    courierPid: livingCourier(home)?.pid,
    logFile: pathOf(home, "log"),
  };
}

/** When that agent last ran the hook with a payload that names a session. */
export function lastHookAt(home: string, agent: Agent): number | undefined {
  return writtenAt(pathOf(home, "lastHooks", agent));
}

export function noteHook(home: string, agent: Agent): void {
  makeFolder(pathOf(home, "lastHooks"));
  writeFileSync(pathOf(home, "lastHooks", agent), "");
}
