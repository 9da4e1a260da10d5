import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { namesIn, unlessGone } from "#files";
import { sweepInboxes } from "../answering/inbox.ts";
import { log } from "../log.ts";
import { pathIn, pathOf, type Spool } from "../paths.ts";
import { spoolsIn } from "../spool/choose.ts";
import { livingCourier } from "./lock.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const PAST_SESSIONS_KEPT = 2000;

function isOlder(path: string, age: number, now: number): boolean {
  return now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > age;
}

/** A container that is gone, or an address that was named once, leaves a spool that no hook writes to any more. */
function sweepSpools(home: string, now: number): void {
  for (const spool of spoolsIn(home).filter(({ folder }) => folder !== home)) {
    const waiting = namesIn(pathIn(spool, "queue")).length + namesIn(pathIn(spool, "incoming")).length;
    if (!isOlder(pathIn(spool, "incoming"), 30 * DAY, now) || (waiting === 0 && livingCourier(spool))) continue;
    if (waiting > 0)
      log(home, "spool", `${waiting} reports in ${spool.folder} reached no gateway in 30 days. Dropped.`);
    rmSync(spool.folder, { recursive: true, force: true });
  }
}

/** Deletes what killed writers and ended sessions left behind. */
export function sweep(spool: Spool, now: number): void {
  const leftovers = [
    { folder: pathIn(spool, "answers"), after: 10 * MINUTE, prefix: "" },
    { folder: pathIn(spool, "incoming"), after: DAY, prefix: "." },
    { folder: pathIn(spool, "unreadable"), after: 7 * DAY, prefix: "" },
    { folder: pathIn(spool, "asks"), after: 8 * DAY, prefix: "" },
    { folder: pathOf(spool.home, "memories"), after: 7 * DAY, prefix: "" },
  ];
  for (const { folder, after, prefix } of leftovers) {
    for (const name of unlessGone(() => readdirSync(folder)) ?? []) {
      if (name.startsWith(prefix) && isOlder(join(folder, name), after, now))
        rmSync(join(folder, name), { force: true });
    }
  }
  for (const name of namesIn(pathIn(spool, "past")).slice(0, -PAST_SESSIONS_KEPT)) {
    rmSync(pathIn(spool, "past", name), { force: true });
  }
  sweepInboxes(spool.home);
  sweepSpools(spool.home, now);
}
