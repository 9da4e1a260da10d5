import type { Alert } from "@agentbeacon/contract";
import { type ClockMove, iso, moveDeadline, moveFacts, movePast } from "#rules";
import type { PlannedMove } from "../clock.ts";
import { rewriteQueuedAlerts } from "../store/outbox.ts";
import type { Transaction } from "./transaction.ts";

function moveAlert({ session, ...alert }: Alert, move: ClockMove): Alert {
  const past = (time: string): string => iso(movePast(Date.parse(time), move));
  const wait = session.wait && {
    ...session.wait,
    deadline: iso(moveDeadline(Date.parse(session.wait.deadline), move)),
  };
  return {
    ...alert,
    at: past(alert.at),
    session: { ...session, since: past(session.since), updatedAt: past(session.updatedAt), wait },
  };
}

/**
 * After a step of the clock, shifts the times of the live sessions, the machines, the mutes and the unsent alerts to match.
 * History stays as it was written.
 */
export function moveTimes(transaction: Transaction, machines: Iterable<string>, move: PlannedMove): void {
  const { database, context } = transaction;
  context.presentAt &&= movePast(context.presentAt, move);
  // A mute that has ended would be in force again after a step back.
  const mutes = context.mutes?.filter(({ until }) => until > move.from) ?? [];
  if (context.mutes?.length)
    transaction.setMutes(mutes.map((mute) => ({ ...mute, until: moveDeadline(mute.until, move) })));
  for (const { facts } of [...transaction.liveSessions()]) transaction.rewrite(moveFacts(facts, move));
  for (const name of machines) {
    const { heardAt, beatAt, personAt } = transaction.machine(name);
    transaction.changeMachine(name, {
      heardAt: movePast(heardAt, move),
      beatAt: beatAt && movePast(beatAt, move),
      personAt: personAt && movePast(personAt, move),
      setBacks: move.setBacks,
    });
  }
  rewriteQueuedAlerts(database, ({ alert, at }) => ({ alert: moveAlert(alert, move), at: movePast(at, move) }));
  transaction.saveNow();
}
