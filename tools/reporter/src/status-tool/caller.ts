import type { Agent, Declaration } from "@agentbeacon/contract";
import { ADAPTERS } from "../agents/adapters.ts";
import { readWatches } from "../courier/saved-watches.ts";
import type { Watch } from "../courier/watches.ts";
import { ancestorsOf } from "../os/processes.ts";
import { isInView, spoolsIn } from "../spool/choose.ts";

/**
 * The session that an MCP call belongs to. If the call does not say, this looks for a session of the same agent that is
 * in a turn, in a process above this one. If there are several it picks none: a `completed` on the wrong one would be
 * a false success.
 */
export function sessionOfCaller(home: string, { agent, sessionId }: Declaration): string | undefined {
  if (sessionId !== undefined && !ADAPTERS[agent as Agent]?.cannotNameSession) return sessionId;
  const ancestors = ancestorsOf({ parent: process.ppid }).map(({ pid }) => pid);
  const candidates = spoolsIn(home)
    .filter(isInView)
    .flatMap((spool) => readWatches(spool).watches)
    .filter(
      (watch) =>
        watch.agent === agent &&
        watch.turnAt !== undefined &&
        (!watch.process || ancestors.includes(watch.process.pid)),
    );
  return candidates.length === 1 ? candidates[0]?.sessionId : sessionId;
}

/** The folder of the spool that a session's hooks write to. Some agents give their MCP servers no environment to choose by. */
export function spoolOfSession(home: string, { agent, sessionId }: Declaration): string | undefined {
  const isIt = (watch: Watch): boolean =>
    watch.agent === agent && watch.sessionId === sessionId && watch.process !== undefined;
  return spoolsIn(home).find((spool) => isInView(spool) && readWatches(spool).watches.some(isIt))?.folder;
}
