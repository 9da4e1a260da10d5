import type { HistoryEvent, HistoryPage, HistoryQuery, Session } from "@agentbeacon/contract";
import { type Happening, iso } from "../core/index.ts";
import type { Database, Value } from "./database.ts";

export type Subject = Pick<Session, "key" | "machine" | "agent" | "project">;

export function saveEvent(database: Database, { key, machine, agent, project }: Subject, happening: Happening): void {
  const { at, type, action, status, reason, episode, message, ref, detail } = happening;
  const values = [at, key, machine, agent, project, type, action, status, reason, episode, message, ref, detail];
  database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
}

export function readHistory(database: Database, query: HistoryQuery): HistoryPage {
  const filters: [string, Value | undefined][] = [
    ["key = ?", query.key],
    ["machine = ?", query.machine],
    ["agent = ?", query.agent],
    ["project = ?", query.project],
    ["type = ?", query.type],
    ["status = ?", query.status],
    ["instr(lower(message), lower(?)) > 0", query.q],
    ["at >= ?", query.since && Date.parse(query.since)],
    ["at < ?", query.until && Date.parse(query.until)],
    ["id < ?", query.before],
  ];
  const used = filters.filter((filter): filter is [string, Value] => filter[1] !== undefined);
  const rows = database.all<Omit<HistoryEvent, "at"> & { at: number }>(
    `SELECT * FROM events WHERE ${["1", ...used.map(([sql]) => sql)].join(" AND ")} ORDER BY id DESC LIMIT ?`,
    ...used.map(([, value]) => value),
    query.limit + 1,
  );
  const events = rows.slice(0, query.limit).map((row) => ({ ...row, at: iso(row.at) }));
  return { events, next: rows.length > query.limit ? (events.at(-1)?.id ?? null) : null };
}
