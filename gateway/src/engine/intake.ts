import {
  type AckCommand,
  DEFAULT_AGENT,
  DEFAULT_SESSION_ID,
  type Declaration,
  type Identity,
  isOutcome,
  type Report,
  type ReportAnswer,
  type Resolution,
  type ResolveAnswer,
  type Session,
  sessionKey,
  UserError,
} from "@agentbeacon/contract";
import { type Effects, type Facts, newFacts, viewOf, waitAnswer } from "#rules";
import { loadShownAlerts } from "../store/outbox.ts";
import { hasReportId, loadHandle, saveReportId } from "../store/sessions.ts";
import type { Transaction } from "./transaction.ts";

export function factsFor(transaction: Transaction, identity: Identity): Facts {
  return transaction.facts(sessionKey(identity)) ?? newFacts(identity, transaction.context.now);
}

function shownSession(facts: Facts): Session {
  const session = viewOf(facts);
  if (!session) throw new UserError(`no session ${facts.key} has been on the board.`, "unknown_session");
  return session;
}

const NOT_SHOWN =
  "This session has left the board, and this report does not bring it back. Send a new status for that.";

function noteOf({ shown }: Facts, note: string | null = null): Pick<ReportAnswer, "note"> {
  if (note) return { note };
  return shown?.left ? { note: NOT_SHOWN } : {};
}

export function answerOf({ facts, wait, note }: Effects): ReportAnswer {
  return { session: shownSession(facts), ...waitAnswer(wait), ...noteOf(facts, note) };
}

/**
 * The answer to a report that was sent twice. It gives the wait's handle again, because the first answer, with the only
 * copy, may have been lost.
 */
export function repeatedAnswer(facts: Facts, { status, wait: request }: Declaration): ReportAnswer {
  const wait = facts.waits.findLast(({ id, named, handle }) => handle && (request?.id ? id === request.id : !named));
  return { session: shownSession(facts), ...(status === "waiting" && waitAnswer(wait)), ...noteOf(facts) };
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

/** The session that a notification's button would acknowledge. Throws if that is done, or it has moved on. */
export function unacknowledgedIn(transaction: Transaction, episode: number): Facts {
  // A dialog that another one hid shows again in a new episode, while the phone still has its first notification.
  const [notified] = loadShownAlerts(transaction.database, episode);
  const showsAgain = ({ key, shown }: Facts): boolean =>
    key === notified?.key && notified.serial !== null && shown?.serial === notified.serial;
  for (const { facts, session } of transaction.liveSessions()) {
    if (!session || (session.episode !== episode && !showsAgain(facts))) continue;
    if (session.acknowledged) throw new UserError("this has already been acknowledged.", "conflict");
    return facts;
  }
  throw new UserError("the session has moved on since this notification, so nothing was acknowledged.", "conflict");
}

/** For a notification's button, which knows only the episode. Unlike `takeAck`, it refuses to do so twice. */
export function takeEpisodeAck(transaction: Transaction, episode: number): void {
  transaction.apply(unacknowledgedIn(transaction, episode), { kind: "ack" });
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
  const needsAck = ({ status, stale, acknowledged, episode }: Session): boolean =>
    !acknowledged && (stale || isOutcome(status)) && episode <= (command.upTo ?? episode);
  return [...transaction.liveSessions()]
    .filter(({ session }) => session && needsAck(session))
    .map(({ facts }) => acknowledge(facts));
}
