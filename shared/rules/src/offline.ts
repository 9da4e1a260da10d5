import { type Observation, UserError } from "@agentbeacon/contract";
import { apply } from "./apply.ts";
import { type Facts, newFacts } from "./facts.ts";
import { DEFAULT_RULES } from "./step.ts";

/** Alerts are off, so that the facts change only when an observation says something new. */
const RULES = {
  ...DEFAULT_RULES,
  notify: { needs_attention: false, failed: false, completed: false, stale: false, working: false, waiting: false },
};

/**
 * What a session's facts become through one observation, for a work machine that must know without asking the gateway.
 * No time passes in between, so nothing expires.
 */
export function factsAfter(before: Facts | undefined, observation: Observation): Facts {
  const { at, agent, sessionId } = observation;
  const facts = before ?? newFacts({ machine: "here", agent, sessionId }, at);
  const times = { now: at, wallNow: at, awakeSince: at, listeningFrom: at, presentAt: null };
  const lastEpisode = facts.shown?.episode ?? 0;
  const context = { ...times, rules: RULES, quiet: false, lastEpisode, newId: () => `${at}-${facts.waits.length}` };
  try {
    return apply(facts, { kind: "observation", observation, at }, context).facts;
  } catch (error) {
    // The gateway refuses it too, and tells whoever sent it.
    if (error instanceof UserError) return facts;
    throw error;
  }
}
