import { join } from "node:path";

const PATHS = {
  log: "reporter.log",
  /** Entries as their writers left them, named by time. */
  incoming: "spool/incoming",
  /** Entries that the courier has numbered, and the gateway has not confirmed. */
  queue: "spool/queue",
  /** Entries that this version cannot read. */
  unreadable: "spool/unreadable",
  numbering: "spool/numbering.json",
  lock: "courier/lock",
  delivery: "courier/delivery.json",
  watches: "courier/watches.json",
  answers: "courier/answers",
  lastHooks: "hooks/last",
  memories: "hooks/sessions",
  /** For each `run` and `acp`: what those beneath it need to know, and its journal. */
  runs: "runs",
} as const;

/** A file or folder of the reporter's, under the home folder. */
export function pathOf(home: string, what: keyof typeof PATHS, name = ""): string {
  return join(home, PATHS[what], name);
}
