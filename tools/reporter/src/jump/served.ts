import { UserError } from "@agentbeacon/contract";
import type { Adapter } from "../agents/adapter.ts";
import type { Watch } from "../courier/watches.ts";
import { runs } from "../hook/agent-process.ts";
import { processes } from "../os/processes.ts";
import { paneOf } from "./panes.ts";
import { type Pane, unlessRefused } from "./terminal.ts";

/** The panes that the agent's program runs in, for a person. */
async function panesOf({ program, headless }: Adapter): Promise<Pane[]> {
  const running = processes
    .all()
    .filter((each) => each.terminal && runs(each, program) && !each.args().some((arg) => headless.test(arg)));
  const byTerminal = new Map(running.map(({ terminal, pid }) => [terminal, pid]));
  const panes = await Promise.all([...byTerminal.values()].map((pid) => unlessRefused(paneOf(pid))));
  return panes.filter((pane) => pane !== undefined);
}

/**
 * The pane of a session that runs in a server, such as Codex's daemon. The server's terminal and environment are those
 * of whichever terminal started it, so only the panes' titles can tell. `others` are the agent's other sessions.
 */
export async function servedPaneOf(adapter: Adapter, watch: Watch | undefined, others: Watch[]): Promise<Pane> {
  const { readTerminalTitle } = adapter;
  if (!readTerminalTitle || !watch) throw new UserError("it runs in a server, which does not say what shows it.");
  const read = ({ title }: Pane, { sessionId, transcript }: Watch): { asks: boolean } | undefined =>
    title && transcript ? readTerminalTitle(title, transcript.sessionId ?? sessionId, transcript.path) : undefined;
  const isNamed = (pane: Pane, each: Watch): boolean => read(pane, each) !== undefined;
  // Of two sessions with one name, only one may have a dialog open.
  const isAlike = (pane: Pane, each: Watch): boolean => read(pane, each)?.asks === each.dialogs.length > 0;

  const named = (await panesOf(adapter)).filter((pane) => isNamed(pane, watch));
  for (const fits of [isNamed, isAlike]) {
    const [pane, ...more] = named.filter((each) => fits(each, watch));
    if (pane && more.length === 0 && !others.some((other) => fits(pane, other))) return pane;
  }
  throw new UserError(
    named.length > 0
      ? "another session has the same name, so its pane cannot be told. Give one of them another with /rename."
      : "no pane's title names it.",
  );
}
