import { existsSync } from "node:fs";
import { homeFolder } from "@agentbeacon/contract/home";
import { Courier } from "./courier/courier.ts";
import { acquireLock } from "./courier/lock.ts";
import { namesIn } from "./files.ts";
import { log } from "./log.ts";
import { pathOf } from "./paths.ts";

process.title = "agentbeacon courier";
const home = homeFolder();

try {
  for (let lock = existsSync(home) && acquireLock(home); lock; ) {
    const finished = await new Courier({ home, lock }).run().finally(lock.release);
    // A hook that saw the lock still held has started no courier, and its entry is in the folder by now.
    lock = finished && namesIn(pathOf(home, "incoming")).length > 0 && acquireLock(home);
  }
} catch (error) {
  log(home, "the courier stopped", error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}
