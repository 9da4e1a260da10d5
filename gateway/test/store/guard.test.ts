import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { createLog } from "../../src/log.ts";
import { Guard } from "../../src/store/guard.ts";
import { lockHome, openDatabase } from "../../src/store/open.ts";

function guarded() {
  const home = scratchFolder();
  onTestFinished(lockHome(home));
  const database = openDatabase(home);
  const guard = new Guard(database, createLog({ level: "fatal" }));
  guard.start();
  onTestFinished(() => guard.stop());
  database.write(() => database.exec("CREATE TABLE notes (text)"));
  const store = (meanwhile = () => {}) =>
    database.write(() => {
      database.run("INSERT INTO notes VALUES ('a note')");
      meanwhile();
    });
  return { database, store, wal: `${database.path}-wal` };
}

test("a -wal file that is emptied during a commit is a loss, though the commit gives it its length back", () => {
  const { store, wal } = guarded();
  store();
  expect(() => store(() => truncateSync(wal))).toThrow("agentbeacon.db-wal was overwritten");
});

test("another gateway's longer -wal file, copied over this one's, is a loss", () => {
  const [ours, other] = [guarded(), guarded()];
  other.store();
  writeFileSync(ours.wal, readFileSync(other.wal));
  expect(() => ours.store()).toThrow("agentbeacon.db-wal was overwritten");
});

test.each(["PASSIVE", "FULL", "RESTART", "TRUNCATE"])("a %s checkpoint is no loss", (mode) => {
  const { database, store } = guarded();
  for (let round = 0; round < 3; round++) {
    store();
    database.all(`PRAGMA wal_checkpoint(${mode})`);
  }
  expect(database.all("SELECT * FROM notes")).toHaveLength(3);
});
