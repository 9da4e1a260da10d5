import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { Database } from "../../src/store/database.ts";
import { databaseFile, openDatabase } from "../../src/store/open.ts";

function open(path = join(scratchFolder(), "test.db")) {
  const database = new Database(path, 0);
  database.exec("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS t (v UNIQUE)");
  onTestFinished(() => database.close());
  return database;
}
const add = (database, value) => database.write(() => database.run("INSERT INTO t VALUES (?)", value));
const values = (database) => database.all("SELECT v FROM t ORDER BY rowid").map(({ v }) => v);

test("writes after one that met a busy database are really stored", () => {
  const first = open();
  const second = open(first.path);
  first.write(() => expect(() => add(second, "busy")).toThrow(/cannot write to .*locked/));
  add(second, "later");
  expect(values(first)).toEqual(["later"]);
});

test("a write outside a transaction is refused", () => {
  expect(() => open().run("INSERT INTO t VALUES (1)")).toThrow("outside");
});

test("a full disk is named, the transaction is undone whole, and writes work again with room", () => {
  const database = open();
  database.exec("PRAGMA max_page_count = 8");
  const fill = () =>
    database.write(() =>
      ["small", "x".repeat(100_000)].map((value) => database.run("INSERT INTO t VALUES (?)", value)),
    );
  expect(fill).toThrow(expect.objectContaining({ code: "disk_full" }));
  expect(values(database)).toEqual([]);
  database.exec("PRAGMA max_page_count = 1000");
  fill();
  expect(values(database)).toHaveLength(2);
});

test.each([[true], [Buffer.from("x")], [undefined]])(
  "binding %s throws, where libsql would abort or guess",
  (value) => {
    expect(() => add(open(), value)).toThrow(TypeError);
  },
);

test("using a closed database throws, where libsql would abort", () => {
  const database = open();
  expect(() => database.write(() => database.close())).toThrow("closed");
  expect(() => values(database)).toThrow("closed");
});

test("a statement that has thrown works again, and rows carry only their columns", () => {
  const database = open();
  add(database, 1);
  expect(() => add(database, 1)).toThrow("UNIQUE");
  add(database, 2);
  expect(() => database.all("SELECT json(?) AS j", "{")).toThrow("malformed");
  expect(database.all("SELECT json(?) AS j", "{}")).toEqual([{ j: "{}" }]);
});

test("text is not cut at a NUL, a lone null binds, and an insert gives its id", () => {
  const database = open();
  add(database, "a\0b");
  expect(database.write(() => database.insert("INSERT INTO t VALUES (?)", null))).toBe(2);
  expect(values(database)).toEqual(["a\ufffdb", null]);
});

test("the gateway's database is private, and every opening syncs each commit", () => {
  const home = scratchFolder();
  openDatabase(home).close();
  const database = openDatabase(home);
  expect(database.all("PRAGMA synchronous")).toEqual([{ synchronous: 2 }]);
  database.close();
  expect(statSync(databaseFile(home)).mode & 0o077).toBe(0);
});
