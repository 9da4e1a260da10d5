import type { Database } from "../../gateway/src/store/database.ts";

/** A virtual table is left out, with those in which it keeps its data. */
export function countRows(database: Database): Record<string, number> {
  const sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
  const tables = database.all<{ name: string }>(sql);
  return Object.fromEntries(tables.map(({ name }) => [name, database.all(`SELECT 1 FROM ${name}`).length]));
}
