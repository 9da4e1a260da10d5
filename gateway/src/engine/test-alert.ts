import { randomUUID } from "node:crypto";
import type { Alert } from "@agentbeacon/contract";
import { apply, DEFAULT_RULES, type Instant, newFacts } from "#rules";

/** An alert that is on no board and in no history, and that no mute keeps back. */
export function testAlert(machine: string, now: Instant, quiet: boolean): Alert {
  const text = "This is a test. Alerts from this machine arrive here.";
  const facts = newFacts({ machine, agent: "agentbeacon", sessionId: "test" }, now);
  const times = { now, wallNow: now, awakeSince: now, listeningFrom: now, presentAt: null };
  // Its episode is then 0, which no real session has.
  const context = { ...times, rules: DEFAULT_RULES, quiet, lastEpisode: -1, newId: randomUUID };
  const { session } = apply(facts, { kind: "report", declaration: { status: "completed", message: text } }, context);
  if (!session) throw new Error("a report gave no session");
  const title = `AgentBeacon test · ${machine}`;
  return { v: 1, id: randomUUID(), type: "completed", at: session.since, silent: quiet, title, text, session };
}
