import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { InstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { pathOf, type Spool } from "../paths.ts";
import { isOwnSpool, livingCourier } from "./lock.ts";

const WITHOUT_NODE_OPTIONS = { NODE_OPTIONS: undefined, NODE_USE_ENV_PROXY: undefined };

function launch({ node, dist, home }: InstallPaths, args: string[], env: Environment): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const script = join(dist, "courier.js");
  // A status tool or a plugin can outlive the Node and the package that it began with.
  const isGone = ![node, script].every(existsSync) && existsSync(pathOf(home, "launcher"));
  const [program, ...words] = isGone ? ["/bin/sh", pathOf(home, "launcher"), "courier"] : [node, script];
  spawn(program, [...words, ...args], {
    // The courier outlives the agent and serves all projects, so it drops this one's folder, run and Node options.
    cwd: "/",
    env: { ...env, AGENTBEACON_HOME: home, AGENTBEACON_RUN: undefined, ...WITHOUT_NODE_OPTIONS },
    detached: true,
    stdio: "ignore",
  })
    .on("error", (error) => log(home, "cannot start the courier", error))
    .unref();
}

/**
 * Starts a courier for the spool unless one lives. Call it after appending: a courier that leaves gives up its lock
 * first and then looks at the spool once more, so one of the two sees the other.
 */
export function ensureCourier(paths: InstallPaths, spool: Spool, env: Environment = process.env): void {
  if (isOwnSpool(spool) || livingCourier(spool)) return;
  launch(paths, [spool.folder], { ...env, AGENTBEACON_URL: undefined, AGENTBEACON_TOKEN: undefined });
}

/** Starts a courier that only sends these observations, which the spool could not take. */
export function startErrand(paths: InstallPaths, observations: readonly Observation[], env: Environment): void {
  if (observations.length > 0) launch(paths, [], { ...env, AGENTBEACON_ERRAND: JSON.stringify(observations) });
}
