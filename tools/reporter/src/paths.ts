import { join } from "node:path";

const IN_HOME = {
  log: "reporter.log",
  /** What `connect` has changed. */
  installed: "installed.json",
  /** The script that agents' settings name. Its path must never change. */
  launcher: "launcher/agentbeacon.sh",
  lastHooks: "hooks/last",
  memories: "hooks/sessions",
  /** For each `run` and `acp`: what the processes beneath it need to know, and its journal. */
  runs: "runs",
  /** For each agent whose interface has failed, why answering is off for it. */
  answeringFaults: "answering/faults",
  /** A folder for each session whose plugin takes replies. */
  inboxes: "answering/inboxes",
  /** A folder for each spool but the first, which lies in the home folder itself. */
  moreSpools: "spools",
  /** A link whose text is the name of the first spool. */
  firstSpoolName: "spool/name",
} as const;

const IN_SPOOL = {
  /** Entries as their writers left them, named by time. */
  incoming: "spool/incoming",
  /** Entries that the courier has numbered, and the gateway has not confirmed. */
  queue: "spool/queue",
  /** Entries that this version cannot read. */
  unreadable: "spool/unreadable",
  numbering: "spool/numbering.json",
  /** The gateway's address and token, if the hooks' environment names others than the saved connection's. */
  gateway: "spool/gateway.json",
  lock: "courier/lock",
  /** Where the launcher finds the courier's named pipes. */
  pipes: "courier/pipes",
  delivery: "courier/delivery.json",
  watches: "courier/watches.json",
  /** How the sessions that are no longer watched ended. */
  past: "courier/past",
  answers: "courier/answers",
  /** The dialogs that can be answered from elsewhere. */
  asks: "courier/asks",
} as const;

/** One queue of reports, for one gateway, with a courier of its own. */
export interface Spool {
  home: string;
  folder: string;
}

/** The spool that lies in the home folder itself. Most machines have no other. */
export function firstSpool(home: string): Spool {
  return { home, folder: home };
}

/** A file or folder that all of a home folder's spools share. */
export function pathOf(home: string, what: keyof typeof IN_HOME, name = ""): string {
  return join(home, IN_HOME[what], name);
}

export function pathIn({ folder }: Pick<Spool, "folder">, what: keyof typeof IN_SPOOL, name = ""): string {
  return join(folder, IN_SPOOL[what], name);
}
