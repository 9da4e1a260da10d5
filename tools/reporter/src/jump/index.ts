import { homedir } from "node:os";
import { type Agent, oneLine, type Session, UserError } from "@agentbeacon/contract";
import { ADAPTERS } from "../agents/adapters.ts";
import { readWatches } from "../courier/saved-watches.ts";
import type { AgentProcess } from "../hook/agent-process.ts";
import { fileMemory } from "../hook/memory.ts";
import { log } from "../log.ts";
import { canSee, processes } from "../os/processes.ts";
import { isInView, spoolsIn } from "../spool/choose.ts";
import { paneOf } from "./panes.ts";
import { commandLineOf } from "./seat.ts";
import { servedPaneOf } from "./served.ts";
import { type Pane, unlessRefused } from "./terminal.ts";

/** A session of this machine. Whether it is this machine's is for the caller to check. */
export type OwnSession = Pick<Session, "agent" | "sessionId" | "folder">;

/** `rest` is what the person must still do themselves. `why` begins in lower case, as in "it no longer runs." */
export type Jump = { shown: true; where: string; rest?: string } | { shown: false; why: string };

/** `shared` says that the same process holds other sessions too, and its pane may be showing one of those. */
async function locate(
  home: string,
  { agent, sessionId, folder }: OwnSession,
): Promise<{ pane: Pane; shared: boolean }> {
  const watches = spoolsIn(home)
    .filter(isInView)
    .flatMap((spool) => readWatches(spool).watches)
    .filter((each) => each.agent === agent);
  const watch = watches.find((each) => each.sessionId === sessionId);
  // The courier lets go of a session that has been idle for long. Its hooks remember the process for longer.
  const memory = fileMemory(home, `${agent} origin ${sessionId}`, (problem) => log(home, "jump", problem));
  const id = watch?.supervisor ?? watch?.process ?? (memory.get("origin") as AgentProcess | undefined)?.process;
  if (!id) throw new UserError("no process of it is known here.");
  if (!canSee(id)) throw new UserError("it runs in a container, or on a machine that shares this home folder.");
  const found = processes.find(id.pid);
  if (found?.started !== id.started) throw new UserError("it no longer runs.");

  const others = watches.filter((each) => each !== watch);
  const adapter = ADAPTERS[agent as Agent];
  if (adapter?.server?.test(commandLineOf(found))) {
    return { pane: await servedPaneOf(adapter, watch, others), shared: false };
  }
  const pane = await paneOf(
    id.pid,
    folder?.replace(/^~/, () => homedir()),
  );
  return { pane, shared: others.some((each) => each.process?.pid === id.pid) };
}

/** Brings a session of this machine to the front, or says why not. When in doubt it moves nothing. */
export async function jumpTo(home: string, session: OwnSession): Promise<Jump> {
  try {
    const { pane } = await locate(home, session);
    return { shown: true, where: oneLine(pane.name), rest: await pane.show() };
  } catch (error) {
    if (error instanceof UserError) return { shown: false, why: error.message };
    throw error;
  }
}

/** True only where it is known that the person is looking at that session's pane. */
export async function isInFront(home: string, session: OwnSession): Promise<boolean> {
  const looking = locate(home, session).then(({ pane, shared }) => !shared && pane.isInFront());
  return (await unlessRefused(looking)) ?? false;
}
