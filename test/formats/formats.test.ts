import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { newFacts } from "#rules";
import { Access } from "../../gateway/src/auth/access.ts";
import { createLog } from "../../gateway/src/log.ts";
import { MIGRATIONS } from "../../gateway/src/store/migrations.ts";
import { databaseFile, openDatabase } from "../../gateway/src/store/open.ts";
import { pruneStep } from "../../gateway/src/store/prune.ts";
import { restoreBackup } from "../../gateway/src/store/restore.ts";
import { findConnection } from "../../shared/client/src/connection.ts";
import { ensureCourier } from "../../tools/reporter/src/courier/start.ts";
import { firstSpool } from "../../tools/reporter/src/paths.ts";
import { spoolFor } from "../../tools/reporter/src/spool/choose.ts";
import { SPOOL_FORMAT } from "../../tools/reporter/src/spool/entry.ts";
import { readSpoolState } from "../../tools/reporter/src/spool/state.ts";
import { COMMAND, scratchFolder } from "../support/cli.ts";
import { fakeTime } from "../support/fake-time.ts";
import { startGateway } from "../support/gateway.ts";
import { createWorld } from "../support/world.ts";
import { countRows } from "./tables.ts";

const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));
const upTo = (newest: number) => Array.from({ length: newest }, (_, index) => index + 1);

function copyOf(name: string) {
  const home = scratchFolder();
  cpSync(join(FIXTURES, name), home, { recursive: true });
  return home;
}

test("every format has a fixture: `npm run fixtures` makes the newest", () => {
  const names = [
    ...upTo(MIGRATIONS.length).map((n) => `gateway-${n}`),
    ...upTo(SPOOL_FORMAT).map((n) => `machine-${n}`),
  ];
  expect(readdirSync(FIXTURES)).toEqual(expect.arrayContaining(names));
});

describe.each(upTo(MIGRATIONS.length))("a database of format %i", (format) => {
  function open() {
    const home = copyOf(`gateway-${format}`);
    const expected = JSON.parse(readFileSync(join(home, "expected.json"), "utf8"));
    const database = openDatabase(home);
    return { home, expected, database, serve: () => createWorld({}, { database, time: fakeTime(expected.now) }) };
  }

  test("keeps every row, and gets the tables and the facts of a new one", () => {
    const { database, expected } = open();
    expect(countRows(database)).toMatchObject(expected.rows);
    const schemaOf = (each) => each.all("SELECT sql FROM sqlite_schema ORDER BY name");
    expect(schemaOf(database), "a released migration was edited").toEqual(schemaOf(openDatabase(scratchFolder())));
    for (const { facts } of database.all("SELECT facts FROM sessions")) {
      const stored = JSON.parse(facts);
      const missing = Object.keys(newFacts(stored, 0)).filter((name) => !(name in stored));
      expect(missing, "a new fact needs a migration").toEqual([]);
    }
  });

  test("shows the same board and history, and takes the same tokens", () => {
    const { home, database, expected, serve } = open();
    const world = serve();
    expect(world.sessions()).toMatchObject(expected.sessions);
    expect(world.history().filter(({ key }) => !key.endsWith(":busy"))).toMatchObject(expected.history);
    expect(world.history({ q: "step 100" })).toMatchObject([{ key: "Studio:codex:busy", message: "Step 100" }]);
    const access = new Access(database, { home, tokens: [] }, createLog());
    expect(access.identify(expected.tokens.MB16)).toMatchObject({
      name: "MB16",
      kind: "machine",
      rights: ["report", "view", "acknowledge", "history", "metrics", "manage"],
    });
    expect(access.identify(expected.tokens.desk)).toMatchObject({
      name: "desk",
      kind: "viewer",
      rights: ["view", "acknowledge"],
    });
  });

  test("brings its search index up to date while it runs, and can prune all of it", async () => {
    const { database, serve } = open();
    const world = serve();
    await world.advance("30s");
    expect(database.all("SELECT DISTINCT folded FROM event_blocks")).toEqual([{ folded: 1 }]);
    expect(world.history({ q: "grun uberall", type: "status" })).toMatchObject([{ message: "Überall grün 🎉" }]);
    while (database.write(() => pruneStep(database, Number.MAX_SAFE_INTEGER)));
    database.exec("CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, event_search, row)");
    expect(database.all("SELECT term FROM temp.terms")).toEqual([]);
  });

  test("sends the alerts that it owed, keeps its deadlines, and repeats nothing", async () => {
    const { expected, serve } = open();
    const world = serve();
    const again = { agent: "codex", sessionId: "unsent", id: "report-1", status: "working" };
    expect((await world.report(again, "Studio")).session.status).toBe("needs_attention");
    // The world numbers its observations from 1 again, so the gateway has had this one.
    expect(await world.observe({ kind: "interrupted", sessionId: "held" })).toMatchObject({
      through: expected.through,
    });
    await world.advance("4m");

    expect(world.alerts[0]).toMatchObject(expected.unsent);
    const later = world.alerts.slice(1).map(({ type, session }) => [session.sessionId, type, session.reason]);
    expect(later.sort()).toEqual([
      ["due", "failed", "deadline"],
      ["held", "needs_attention", "permission"],
      ["run", "needs_attention", "deadline"],
    ]);
    await world.engine.retryAlert(expected.givenUp);
    await world.advance(0);
    expect(world.alerts.at(-1)).toMatchObject({ id: expected.givenUp, text: "The build broke." });
  });

  test("honours the handles that it gave out, and goes on counting episodes", async () => {
    const { expected, serve } = open();
    const world = serve();
    const resolve = (handle) => world.resolve(handle, { outcome: "completed" });
    expect((await resolve(expected.handles.open)).wait).toMatchObject({ id: "deploy", late: false });
    expect(world.alerts.at(-1).next).toBe("Run the smoke tests");
    expect(world.alerts.at(-1).session.episode).toBe(Math.max(...expected.history.map(({ episode }) => episode)) + 1);
    expect((await resolve(expected.handles.expired)).wait).toMatchObject({ id: "import", late: true });
  });

  test("can be restored as a backup", async () => {
    const home = scratchFolder();
    await restoreBackup(home, databaseFile(join(FIXTURES, `gateway-${format}`)), Date.now());
    expect(countRows(openDatabase(home))).toMatchObject(open().expected.rows);
  });
});

test.each(upTo(SPOOL_FORMAT))("a work machine of format %i stays connected, and delivers its spool", async (format) => {
  const home = copyOf(`machine-${format}`);
  expect(findConnection({ AGENTBEACON_HOME: home })).toEqual({
    url: "http://127.0.0.1:8787",
    token: "token-of-the-fixture",
    headers: { "CF-Access-Client-Id": "dummy.access" },
  });

  const gateway = await startGateway({ TOKENS: "MB16:token-of-the-fixture" });
  const { AGENTBEACON_TOKEN: _token, ...env } = gateway.machineEnv();
  ensureCourier({ node: process.execPath, dist: join(COMMAND, ".."), home }, spoolFor(home, env), env);
  const newestAlerts = () =>
    Object.fromEntries(gateway.webhook.alerts.map((alert) => [alert.session.sessionId, alert]));
  await expect.poll(newestAlerts).toMatchObject({
    asks: { type: "needs_attention", text: "Shall I ship it?", session: { task: "Fix checkout" } },
    declares: { type: "failed", text: "Überall rot" },
    died: { type: "failed", session: { reason: "no_verdict" } },
  });
  await expect.poll(() => readSpoolState(firstSpool(home))).toMatchObject({ waiting: 0, unreadable: 0 });
});
