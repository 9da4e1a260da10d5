import { type Observation, observationSchema, parseInput, type Session, UserError } from "@agentbeacon/contract";
import { apply, DEFAULT_RULES, dueAt, type Effects, type Input, newFacts } from "#rules";

export const EXIT = {
  errorResult: 70,
  abandonedWait: 71,
  noVerdict: 72,
  needsAttention: 73,
  stillWaiting: 75,
  deadline: 124,
} as const;

/**
 * What the gateway makes of one session's observations, by the gateway's own rules. So a run's exit code is right
 * while the gateway is away.
 */
export function foldSession(observations: readonly [Observation, ...Observation[]], questions: boolean): Effects {
  const rules = { ...DEFAULT_RULES, questions };
  const [{ at: start, agent, sessionId }] = observations;
  const fixed = { rules, quiet: false, presentAt: null, awakeSince: start, listeningFrom: start };
  let [now, ids] = [start, 0];
  let effects = { facts: newFacts({ machine: "here", agent, sessionId }, start), lastEpisode: 0 } as Effects;

  function step(input: Input, at: number): void {
    now = Math.max(now, at);
    const context = { ...fixed, now, wallNow: now, lastEpisode: effects.lastEpisode, newId: () => String(++ids) };
    effects = apply(effects.facts, input, context);
  }

  for (const given of observations) {
    for (let due = dueAt(effects.facts, fixed); due <= given.at; due = dueAt(effects.facts, fixed)) {
      step({ kind: "time" }, due);
    }
    try {
      step({ kind: "observation", observation: parseInput(observationSchema, given), at: given.at }, given.at);
    } catch (error) {
      // The gateway refuses it too, and tells whoever sent it.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return effects;
}

/** The exit code of a run whose command exited with 0. It is 0 only if the board says `completed`. */
export function exitCodeOf({ status, reason }: Pick<Session, "status" | "reason">): number {
  if (status === "completed") return 0;
  if (reason === "deadline") return EXIT.deadline;
  if (reason === "abandoned_wait") return EXIT.abandonedWait;
  if (reason === "no_verdict" || status === "working") return EXIT.noVerdict;
  return { failed: EXIT.errorResult, needs_attention: EXIT.needsAttention, waiting: EXIT.stillWaiting }[status];
}
