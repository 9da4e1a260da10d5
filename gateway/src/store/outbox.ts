import type { Alert } from "@agentbeacon/contract";
import type { Instant } from "#rules";
import type { Database } from "./database.ts";

/** An alert on its way to one destination. Its text stays on disk until it is sent. */
export interface QueuedAlert {
  seq: number;
  destination: string;
  key: string;
  /** 1 for a `needs_attention`, which goes first. */
  urgent: number;
  at: Instant;
}

const QUEUED_ALERT = "seq, destination, key, alert ->> 'type' = 'needs_attention' AS urgent, at";

export function queueAlert(database: Database, alert: Alert, destination: string, at: Instant): QueuedAlert {
  const { key } = alert.session;
  const seq = database.insert(
    "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, 'pending', ?)",
    alert.id,
    destination,
    key,
    JSON.stringify(alert),
    at,
  );
  return { seq, destination, key, urgent: Number(alert.type === "needs_attention"), at };
}

export function loadQueuedAlerts(database: Database): QueuedAlert[] {
  return database.all<QueuedAlert>(`SELECT ${QUEUED_ALERT} FROM outbox WHERE state = 'pending' ORDER BY seq`);
}

export function loadAlert(database: Database, { seq }: QueuedAlert): Alert {
  const [row] = database.all<{ alert: string }>("SELECT alert FROM outbox WHERE seq = ?", seq);
  if (!row) throw new Error(`outbox row ${seq} is missing`);
  return JSON.parse(row.alert);
}

interface Dated {
  alert: Alert;
  at: Instant;
}

export function rewriteQueuedAlerts(database: Database, change: (queued: Dated) => Dated): void {
  for (const row of database.all<{ seq: number; alert: string; at: Instant }>("SELECT seq, alert, at FROM outbox")) {
    const { alert, at } = change({ alert: JSON.parse(row.alert), at: row.at });
    database.run("UPDATE outbox SET alert = ?, at = ? WHERE seq = ?", JSON.stringify(alert), at, row.seq);
  }
}

/**
 * Ends an alert's delivery. A delivered one's row is deleted, since history records it. One that was given up is kept
 * for a retry.
 */
export function closeQueuedAlert(database: Database, { seq }: QueuedAlert, state: "delivered" | "given_up"): void {
  if (state === "delivered") database.run("DELETE FROM outbox WHERE seq = ?", seq);
  else database.run("UPDATE outbox SET state = ? WHERE seq = ?", state, seq);
}

/** Queues an alert again for each destination that gave it up. */
export function requeueAlert(database: Database, alertId: string, now: Instant): QueuedAlert[] {
  const where = "WHERE state = 'given_up' AND id = ?";
  const queuedAlerts = database.all<QueuedAlert>(`SELECT ${QUEUED_ALERT} FROM outbox ${where}`, alertId);
  database.run(`UPDATE outbox SET state = 'pending', at = ? ${where}`, now, alertId);
  return queuedAlerts.map((queued) => ({ ...queued, at: now }));
}
