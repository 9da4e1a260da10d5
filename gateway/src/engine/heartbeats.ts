import { TIMING } from "@agentbeacon/contract";
import { dependsOnMachine, type Facts, type Instant } from "#rules";
import type { Machine } from "../store/machines.ts";
import type { Transaction } from "./transaction.ts";

function sessionsOn(transaction: Transaction, machine: string): Facts[] {
  return [...transaction.liveSessions()].map(({ facts }) => facts).filter((facts) => facts.machine === machine);
}

/** When a machine counts as silent if no heartbeat comes, or Infinity. */
export function silentAt({ beatAt, silent }: Machine, listeningFrom: Instant): Instant {
  return beatAt === null || silent ? Number.POSITIVE_INFINITY : Math.max(beatAt + TIMING.silenceMs, listeningFrom);
}

export function hearHeartbeat(transaction: Transaction, name: string, final: boolean): void {
  const { now } = transaction.context;
  const { silent, beatAt } = transaction.machine(name);
  transaction.changeMachine(name, { heardAt: now, beatAt: final ? null : now, silent: false });
  if (!silent) return;
  for (const facts of sessionsOn(transaction, name).filter(({ stale }) => stale === "machine")) {
    transaction.apply(facts, { kind: "machine_back", awayMs: now - (beatAt ?? now) });
  }
}

/**
 * Marks a work machine as silent. Its busy sessions go stale without an alert each. If any was unattended, one alert is
 * sent for the whole machine.
 */
export function silenceMachine(transaction: Transaction, name: string): void {
  transaction.changeMachine(name, { silent: true });
  const busy = sessionsOn(transaction, name).filter(dependsOnMachine);
  const unattended = busy.filter(({ attended }) => !attended);
  // A sleeping laptop wakes for a moment now and then, and falls silent again. Do not alert a second time for a session
  // that was already lost with it. And a muted session cannot speak for the others.
  const announcer = unattended.find(({ lostWithMachine, mutedUntil }) => !lostWithMachine && !mutedUntil);
  for (const facts of busy) {
    transaction.apply(facts, { kind: "machine_silent", announce: facts === announcer ? unattended.length : undefined });
  }
}
