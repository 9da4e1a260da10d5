import { messageOf } from "@agentbeacon/contract";
import { findConnection } from "../connection.ts";
import { log } from "../log.ts";
import type { Site } from "../site.ts";
import { readSpoolState } from "../spool/state.ts";
import { ensureCourier } from "./start.ts";
import { readWatches } from "./watches.ts";

const EVERY_MS = 15_000;

/**
 * For a process that lives as long as an agent. A blocked agent fires no hook, so after a kill or a reboot nothing else
 * would start a courier for the work that the last one left.
 */
export function keepCourierAlive(site: Site): void {
  let logged = "";
  const check = (): void => {
    try {
      const hasWork = readSpoolState(site.home).waiting > 0 || readWatches(site.home).watches.length > 0;
      if (hasWork && findConnection({ ...process.env, AGENTBEACON_HOME: site.home })) ensureCourier(site);
    } catch (error) {
      if (messageOf(error) !== logged) log(site.home, "cannot look after the courier", error);
      logged = messageOf(error);
    }
  };
  setInterval(check, EVERY_MS).unref();
  check();
}
