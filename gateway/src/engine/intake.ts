import {
  type AckCommand,
  type Batch,
  type BatchAnswer,
  DEFAULT_AGENT,
  DEFAULT_SESSION_ID,
  type Declaration,
  type Identity,
  isOutcome,
  observationSchema,
  parseInput,
  type Report,
  type ReportAnswer,
  type Resolution,
  type ResolveAnswer,
  type Session,
  sessionKey,
  UserError,
} from "@agentbeacon/contract";
import { type Effects, type Facts, newFacts, viewOf, waitAnswer } from "../core/index.ts";
import { hasReportId, loadHandle, saveReportId } from "../store/sessions.ts";
import { hearHeartbeat } from "./heartbeats.ts";
import type { Transaction } from "./transaction.ts";

/** A machine that was set up again has a new spool. The old ones are remembered for a late resend. */
const SPOOLS_REMEMBERED = 16;

function factsFor(transaction: Transaction, identity: Identity): Facts {
  return transaction.facts(sessionKey(identity)) ?? newFacts(identity, transaction.context.now);
}

function shownSession(facts: Facts): Session {
  const session = viewOf(facts);
  if (!session) throw new UserError(`no session ${facts.key} has been on the board.`, "unknown_session");
  return session;
}

function answerOf({ facts, wait, note }: Effects): ReportAnswer {
  return { session: shownSession(facts), ...waitAnswer(wait), ...(note && { note }) };
}

/** The first answer may have been lost, and with it the only copy of the handle. */
function repeatedAnswer(facts: Facts, { status, wait: request }: Declaration): ReportAnswer {
  const wait = facts.waits.findLast(({ id, named, handle }) => handle && (request?.id ? id === request.id : !named));
  return { session: shownSession(facts), ...(status === "waiting" && waitAnswer(wait)) };
}

export function takeReport(transaction: Transaction, machine: string, report: Report): ReportAnswer {
  const { database, context } = transaction;
  const { agent = DEFAULT_AGENT, sessionId = DEFAULT_SESSION_ID, id, at } = report;
  const facts = factsFor(transaction, { machine, agent, sessionId });
  if (id && facts.shown && hasReportId(database, facts.key, id)) return repeatedAnswer(facts, report);

  const effects = transaction.apply(facts, {
    kind: "report",
    declaration: report,
    reportedAt: at ? Date.parse(at) : undefined,
  });
  if (id) saveReportId(database, facts.key, id, context.now);
  transaction.changeMachine(machine, { heardAt: context.now });
  return answerOf(effects);
}

export function takeBatch(transaction: Transaction, machine: string, batch: Batch): BatchAnswer {
  const { context } = transaction;
  const onOurClock = (at: number): number =>
    Math.round(context.now - Math.min(Math.max(0, batch.sentAt - at), context.now));
  hearHeartbeat(transaction, machine, batch.final ?? false);
  if (batch.presentAt !== undefined) context.presentAt = Math.max(context.presentAt ?? 0, onOurClock(batch.presentAt));

  const { spools } = transaction.machine(machine);
  let through = spools.find(({ id }) => id === batch.spool)?.through ?? -1;
  const results: BatchAnswer["results"] = [];
  for (const item of batch.observations.toSorted((a, b) => a.seq - b.seq)) {
    const { seq } = item;
    const isNew = seq > through;
    through = Math.max(through, seq);
    try {
      const observation = parseInput(observationSchema, item);
      const facts = factsFor(transaction, { machine, agent: observation.agent, sessionId: observation.sessionId });
      const effects =
        isNew && transaction.apply(facts, { kind: "observation", observation, at: onOurClock(observation.at) });
      if (observation.kind === "run_ended" && effects && effects.session)
        results.push({ seq, answer: answerOf(effects) });
      if (observation.kind !== "declared") continue;
      results.push({ seq, answer: effects ? answerOf(effects) : repeatedAnswer(facts, observation.declaration) });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      results.push({ seq, error: { code: error.code, message: error.message } });
    }
  }
  const others = spools.filter(({ id }) => id !== batch.spool);
  transaction.changeMachine(machine, { spools: [...others, { id: batch.spool, through }].slice(-SPOOLS_REMEMBERED) });
  return { through, results };
}

export function takeResolution(transaction: Transaction, handle: string, resolution: Resolution): ResolveAnswer {
  const owner = loadHandle(transaction.database, handle);
  const before = owner && transaction.facts(owner.key);
  if (!before)
    throw new UserError("no wait has this handle. Use the one in the answer that opened the wait.", "unknown_handle");

  // A result that comes after the deadline is late, even if the reconciler has not run yet.
  const overdue = before.waits.some((wait) => wait.handle === handle && wait.deadline <= transaction.context.now);
  const facts = overdue ? transaction.apply(before, { kind: "time" }).facts : before;
  const wait = overdue ? { ...owner, state: "expired" as const } : owner;
  if (wait.state === "spent") {
    throw new UserError(
      `the wait "${wait.id}" is already over: it was resolved, or its session moved on.`,
      "handle_spent",
    );
  }
  const { key, status, reason } = shownSession(transaction.apply(facts, { kind: "resolve", wait, resolution }).facts);
  return {
    wait: { id: wait.id, outcome: resolution.outcome, late: wait.state === "expired" },
    session: { key, status, reason },
  };
}

/** Returns the named session, or with `all`, those that it acknowledged. */
export function takeAck(transaction: Transaction, command: AckCommand): Session[] {
  const acknowledge = (facts: Facts, episode?: number): Session =>
    shownSession(transaction.apply(facts, { kind: "ack", episode }).facts);
  if ("key" in command) {
    const facts = transaction.facts(command.key);
    if (!facts?.shown || facts.shown.left) {
      throw new UserError(
        `no session ${command.key} is on the board. \`agentbeacon status\` lists the keys.`,
        "unknown_session",
      );
    }
    return [acknowledge(facts, command.episode)];
  }
  const asksForIt = ({ status, stale, acknowledged, episode }: Session): boolean =>
    !acknowledged && (stale || isOutcome(status)) && episode <= (command.upTo ?? episode);
  return [...transaction.liveEntries()]
    .filter(({ session }) => session && asksForIt(session))
    .map(({ facts }) => acknowledge(facts));
}
