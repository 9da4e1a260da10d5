// Reads a session's inbox for a plugin that cannot do so itself, and prints each reply as a line of JSON. Standard input
// names the session, or else says what has failed in the plugin.
import { json } from "node:stream/consumers";
import { log } from "../log.ts";
import { readSupervision } from "../run/supervision.ts";
import { openInbox } from "./inbox.ts";
import { turnAnsweringOff } from "./mode.ts";

const PARENT_LOOK_MS = 2000;

const [, , agent = "", home = ""] = process.argv;
const warn = (problem: unknown): void => log(home, `the inbox of ${agent}`, problem);
process.title = "agentbeacon inbox";

function listen(sessionId: string): void {
  // Under `run`, the courier knows the session by the run's name.
  const run = readSupervision(process.env);
  const close = openInbox(
    home,
    run?.journal && !run.endedAt ? run : { agent, sessionId },
    (text) => console.log(JSON.stringify(text)),
    warn,
  );
  const parent = process.ppid;
  process.on("exit", close);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => process.exit());
  setInterval(() => process.ppid === parent || process.exit(), PARENT_LOOK_MS);
}

try {
  const { sessionId, fault } = (await json(process.stdin)) as { sessionId?: string; fault?: string };
  if (sessionId) listen(sessionId);
  else turnAnsweringOff(home, agent, `its plugin failed (${fault?.slice(0, 200)}).`);
} catch (error) {
  warn(error);
}
