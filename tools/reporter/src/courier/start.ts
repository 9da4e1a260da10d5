import { join } from "node:path";
import type { Environment } from "@agentbeacon/contract/home";
import { log } from "../log.ts";
import type { Site } from "../site.ts";
import { livingCourier } from "./lock.ts";

/**
 * Starts a courier unless one lives. Call it after appending: a courier that leaves gives up its lock first and then
 * looks at the spool once more, so one of the two sees the other.
 */
export function ensureCourier({ node, dist, home }: Site, env: Environment = process.env): void {
  if (livingCourier(home)) return;
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(node, [join(dist, "courier.js")], {
    // It outlives the agent and serves all projects, so it keeps nothing of this one's.
    cwd: "/",
    env: { ...env, AGENTBEACON_HOME: home, AGENTBEACON_RUN: undefined, NODE_OPTIONS: undefined },
    detached: true,
    stdio: "ignore",
  })
    .on("error", (error) => log(home, "cannot start the courier", error))
    .unref();
}
