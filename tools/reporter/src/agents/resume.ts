import { homedir } from "node:os";
import type { Observation } from "@agentbeacon/contract";
import { shellLine } from "../os/shell-line.ts";
import type { Adapter } from "./adapter.ts";

export type Whereabouts = Pick<Observation, "folder" | "resume">;

/** An agent would take an id that begins with a dash for an option. */
const PLAIN_ID = /^\w[\w.-]*$/;

/** A folder with `~` for the home folder, and the command that reopens the agent's session `id` there. */
export function whereaboutsOf(path: string, adapter?: Adapter, id = ""): Whereabouts {
  const home = `${homedir().replace(/\/+$/, "")}/`;
  const inHome = home !== "/" && `${path}/`.startsWith(home) ? path.slice(home.length) : undefined;
  const folder = inHome === undefined ? path : inHome ? `~/${inHome}` : "~";
  if (!adapter?.resume || !PLAIN_ID.test(id) || !path.startsWith("/")) return { folder };
  // A shell expands the tilde only outside quotes.
  const place = inHome === undefined ? shellLine([path]) : inHome ? `~/${shellLine([inHome])}` : "~";
  return { folder, resume: `cd ${place} && ${shellLine(adapter.resume(id))}` };
}
