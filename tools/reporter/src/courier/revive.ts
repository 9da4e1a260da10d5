import { messageOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { InstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import type { Spool } from "../paths.ts";
import { connectionOf, isInView, spoolsIn } from "../spool/choose.ts";
import { readSpoolState } from "../spool/state.ts";
import { livingCourier } from "./lock.ts";
import { readWatches } from "./saved-watches.ts";
import { ensureCourier } from "./start.ts";

const EVERY_MS = 15_000;

function hasWork(spool: Spool): boolean {
  const { waiting, oldestAt = Date.now() } = readSpoolState(spool);
  if (isInView(spool)) return waiting > 0 || readWatches(spool).watches.length > 0;
  // For a container's spool, wait a while: its own courier may be starting. One from outside would take the lock, but
  // cannot see the container's processes.
  return Date.now() - oldestAt > EVERY_MS;
}

function needsCourier(spool: Spool): boolean {
  if (livingCourier(spool) || !hasWork(spool)) return false;
  try {
    return connectionOf(spool) !== null;
  } catch (error) {
    // One spool's wrong address must not keep the others waiting. Its own courier logs the fault, and `doctor` shows it.
    if (error instanceof UserError) return true;
    throw error;
  }
}

/** Starts a courier for each spool that was left with work: after a kill, a reboot, or the end of a container. */
export function reviveCouriers(paths: InstallPaths, env: Environment = process.env): void {
  for (const spool of spoolsIn(paths.home).filter(needsCourier)) ensureCourier(paths, spool, env);
}

/**
 * Restarts dead couriers regularly. Call it in a process that lives as long as an agent, since an agent waiting at a
 * dialog fires no hook that would do so.
 */
export function keepCouriersAlive(paths: InstallPaths): void {
  let logged = "";
  const check = (): void => {
    try {
      reviveCouriers(paths);
    } catch (error) {
      if (messageOf(error) !== logged) log(paths.home, "cannot look after the courier", error);
      logged = messageOf(error);
    }
  };
  setInterval(check, EVERY_MS).unref();
  check();
}
