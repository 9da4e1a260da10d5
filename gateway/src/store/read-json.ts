import type { Database, Value } from "./database.ts";

/** Reads rows as one JSON text, which libsql hands over far faster than many rows. */
export function readJson<T>(database: Database, row: string, from: string, ...values: Value[]): T[] {
  const [all] = database.all<{ list: string }>(`SELECT json_group_array(${row}) AS list FROM ${from}`, ...values);
  return JSON.parse(all?.list ?? "[]");
}
