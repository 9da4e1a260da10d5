import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { homeFolder } from "@agentbeacon/contract/home";
import { namesIn } from "#files";
import { ownInstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { spoolFor } from "../spool/choose.ts";
import { directDelivery } from "../spool/direct.ts";
import { Courier } from "./courier.ts";
import { acquireLock } from "./lock.ts";
import { ensureCourier } from "./start.ts";

/**
 * An errand sends observations that the spool could not take. Errands can overtake each other, so one gives up before
 * its observations are likely to be out of date.
 */
const ERRAND_RETRIES_MS = [1000, 4000, 10_000, 15_000];

const [, , folder] = process.argv;
const home = homeFolder();
process.title = "agentbeacon courier";
// The courier mostly waits on files. V8's optimising compiler costs it more processor time than it saves.
setFlagsFromString("--no-opt");

async function carry(spool: Spool): Promise<void> {
  for (let lock = existsSync(spool.folder) && acquireLock(spool); lock; ) {
    const courier = new Courier({ paths: ownInstallPaths(home), spool, lock });
    const finished = await courier.run().finally(lock.release);
    if (courier.successor) return ensureCourier(courier.successor, spool);
    // Check once more after releasing the lock: a hook that saw it held has started no courier, but has written its
    // entry.
    lock = finished && namesIn(pathIn(spool, "incoming")).length > 0 && acquireLock(spool);
  }
}

async function runErrand(observations: string): Promise<void> {
  const attempt = directDelivery(home, JSON.parse(observations), process.env);
  let sent = attempt();
  for (const pause of ERRAND_RETRIES_MS) sent = sent.catch(() => sleep(pause).then(() => attempt()));
  await sent;
}

try {
  const errand = process.env.AGENTBEACON_ERRAND;
  if (errand) await runErrand(errand);
  // An OpenCode that was started before an upgrade still has the older plugin, which names no spool.
  else if (existsSync(home)) await carry(folder ? { home, folder } : spoolFor(home, process.env));
} catch (error) {
  log(home, "the courier stopped", error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}
