import type { Alert } from "@agentbeacon/contract";
import type { AlertMatter, Instant, RaisedAlert } from "#rules";
import type { Database } from "./database.ts";
import type { Trouble } from "./kept.ts";

/**
 * - `pending`: on its way.
 * - `shown`: delivered to a destination that can withdraw it, and kept until its matter is over.
 * - `given_up`: kept so that it can be sent again by hand.
 */
type State = "pending" | "shown" | "given_up";

/** An alert on its way to one destination. Its text stays on disk until it is sent. */
export interface QueuedAlert extends AlertMatter {
  seq: number;
  id: string;
  destination: string;
  key: string;
  project: string | null;
  state: State;
  at: Instant;
  /** Its matter is known to be over. */
  over: boolean;
  /** Why its last attempt was refused, if it was. */
  refusal: Trouble | null;
}

type Row = Omit<QueuedAlert, "over" | "refusal"> & { over: number; refusal: string | null };

function select(database: Database, where: string, ...values: string[]): QueuedAlert[] {
  const rows = database.all<Row>(
    `SELECT seq, id, destination, key, state, at, serial, is_over AS "over", refusal, alert ->> 'type' AS type,
       alert ->> '$.session.episode' AS episode, alert ->> '$.session.project' AS project
     FROM outbox WHERE ${where} ORDER BY seq`,
    ...values,
  );
  return rows.map((row) => ({ ...row, over: row.over === 1, refusal: row.refusal && JSON.parse(row.refusal) }));
}

export function queueAlert(
  database: Database,
  { alert, serial }: RaisedAlert,
  destination: string,
  at: Instant,
): QueuedAlert {
  const { id, type } = alert;
  const { key, episode, project } = alert.session;
  const sql = "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, 'pending', ?, ?, 0, NULL)";
  const seq = database.insert(sql, id, destination, key, JSON.stringify(alert), at, serial);
  return {
    seq,
    id,
    destination,
    key,
    project,
    type,
    episode,
    serial,
    state: "pending",
    at,
    over: false,
    refusal: null,
  };
}

export function loadQueuedAlerts(database: Database): QueuedAlert[] {
  return select(database, "state != 'given_up'");
}

/** The alerts that a phone still shows for an episode. */
export function loadShownAlerts(database: Database, episode: number): QueuedAlert[] {
  return select(database, "state = 'shown'").filter((queued) => queued.episode === episode);
}

// A deleted row's seq is used again, so the functions below also match the alert's id.

/** Undefined if its row is gone, as when it was delivered just as somebody had it sent again. */
export function loadAlert(database: Database, { seq, id }: QueuedAlert): Alert | undefined {
  const [row] = database.all<{ alert: string }>("SELECT alert FROM outbox WHERE seq = ? AND id = ?", seq, id);
  return row && JSON.parse(row.alert);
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

export function saveQueuedAlert(database: Database, { seq, id, state, over, refusal }: QueuedAlert): void {
  const sql = "UPDATE outbox SET state = ?, is_over = ?, refusal = ? WHERE seq = ? AND id = ?";
  database.run(sql, state, Number(over), refusal && JSON.stringify(refusal), seq, id);
}

export function deleteQueuedAlert(database: Database, { seq, id }: QueuedAlert): void {
  database.run("DELETE FROM outbox WHERE seq = ? AND id = ?", seq, id);
}

const UNSENT = "(state = 'given_up' OR refusal IS NOT NULL)";

/** A session's alerts that can be sent again. */
export function loadUnsentAlerts(database: Database, key: string): QueuedAlert[] {
  return select(database, `${UNSENT} AND key = ?`, key);
}

/** Queues an alert again for each destination that refused it or gave it up. */
export function requeueAlert(database: Database, alertId: string, now: Instant): QueuedAlert[] {
  const where = `${UNSENT} AND id = ?`;
  const found = select(database, where, alertId);
  database.run(`UPDATE outbox SET state = 'pending', refusal = NULL, at = ? WHERE ${where}`, now, alertId);
  return found.map((queued) => ({ ...queued, state: "pending", refusal: null, at: now }));
}
