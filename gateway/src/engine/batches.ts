import { type Batch, type BatchAnswer, observationSchema, parseInput, UserError } from "@agentbeacon/contract";
import type { Instant } from "#rules";
import type { SpoolPosition } from "../store/machines.ts";
import { hearHeartbeat } from "./heartbeats.ts";
import { answerOf, factsFor, repeatedAnswer } from "./intake.ts";
import type { Transaction } from "./transaction.ts";

/**
 * One token can serve many spools, such as those of short-lived CI jobs. Finished ones are counted apart, so that they
 * never push out a spool that is still in use.
 */
const SPOOLS_REMEMBERED = { active: 64, finished: 16 };

/**
 * A hook runs up to this long after the key that caused it. Over SSH that key was pressed on another machine, whose
 * keyboard must count as the later sign.
 */
const HOOK_LAG_MS = 1000;

function seePersonAt(transaction: Transaction, machine: string, at: Instant): void {
  transaction.changeMachine(machine, { personAt: Math.max(transaction.machine(machine).personAt ?? 0, at) });
}

function remember(spools: readonly SpoolPosition[], latest: SpoolPosition): SpoolPosition[] {
  const all = [...spools.filter(({ id }) => id !== latest.id), latest];
  return [
    ...all.filter(({ finished }) => finished).slice(-SPOOLS_REMEMBERED.finished),
    ...all.filter(({ finished }) => !finished).slice(-SPOOLS_REMEMBERED.active),
  ];
}

export function takeBatch(transaction: Transaction, machine: string, batch: Batch): BatchAnswer {
  const { context } = transaction;
  const onOurClock = (at: number): number =>
    Math.round(context.now - Math.min(Math.max(0, batch.sentAt - at), context.now));
  hearHeartbeat(transaction, machine, batch.final ?? false);
  if (batch.presentAt !== undefined) {
    context.presentAt = Math.max(context.presentAt ?? 0, onOurClock(batch.presentAt));
    seePersonAt(transaction, machine, onOurClock(batch.presentAt));
  }

  const { spools } = transaction.machine(machine);
  let through = spools.find(({ id }) => id === batch.spool)?.through ?? -1;
  // The courier and the gateway disagree on how far this spool has been read. Take nothing, and say where we are: only
  // the courier can tell whether an answer was lost, this database was restored, or the spool was copied.
  if (batch.after !== undefined && batch.after !== through) return { through, results: [], outOfStep: true };

  const results: BatchAnswer["results"] = [];
  for (const item of batch.observations.toSorted((a, b) => a.seq - b.seq)) {
    const { seq } = item;
    const isNew = seq > through;
    through = Math.max(through, seq);
    try {
      const observation = parseInput(observationSchema, item);
      const facts = factsFor(transaction, { machine, agent: observation.agent, sessionId: observation.sessionId });
      const { presentAt } = context;
      const effects =
        isNew && transaction.apply(facts, { kind: "observation", observation, at: onOurClock(observation.at) });
      if (context.presentAt && context.presentAt !== presentAt)
        seePersonAt(transaction, machine, context.presentAt - HOOK_LAG_MS);
      if (observation.kind === "run_ended" && effects && effects.session)
        results.push({ seq, answer: answerOf(effects) });
      if (observation.kind !== "declared") continue;
      results.push({ seq, answer: effects ? answerOf(effects) : repeatedAnswer(facts, observation.declaration) });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      results.push({ seq, error: { code: error.code, message: error.message } });
    }
  }
  const position = { id: batch.spool, through, ...(batch.final && { finished: true }) };
  transaction.changeMachine(machine, { spools: remember(spools, position) });
  return { through, results };
}
