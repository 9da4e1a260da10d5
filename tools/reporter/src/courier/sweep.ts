import { readdirSync, rmSync, statSync } from "node:fs";
import { unlessGone } from "../files.ts";
import { pathOf } from "../paths.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** Deletes what killed writers and ended sessions left behind. */
export function sweep(home: string, now: number): void {
  const leftovers = [
    { folder: "answers", after: 10 * MINUTE, prefix: "" },
    { folder: "incoming", after: DAY, prefix: "." },
    { folder: "unreadable", after: 7 * DAY, prefix: "" },
    { folder: "memories", after: 7 * DAY, prefix: "" },
  ] as const;
  for (const { folder, after, prefix } of leftovers) {
    for (const name of unlessGone(() => readdirSync(pathOf(home, folder))) ?? []) {
      const path = pathOf(home, folder, name);
      const written = name.startsWith(prefix) ? statSync(path, { throwIfNoEntry: false })?.mtimeMs : undefined;
      if (written !== undefined && now - written > after) rmSync(path, { force: true });
    }
  }
}
