import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { startGateway as startInProcess } from "../../gateway/src/gateway.ts";
import { createLog } from "../../gateway/src/log.ts";
import { readSettings } from "../../gateway/src/settings.ts";
import { backUp } from "../../gateway/src/store/backup.ts";
import { Database } from "../../gateway/src/store/database.ts";
import { databaseFile, lockHome, openDatabase } from "../../gateway/src/store/open.ts";
import { cli, scratchFolder, startCli } from "../support/cli.ts";
import { fakeTime } from "../support/fake-time.ts";
import { startGateway } from "../support/gateway.ts";
import { prefixed } from "../support/world.ts";

const ask = (sessionId: string) => ({ status: "needs_attention", sessionId, id: sessionId });
const idsOn = async (gateway) => (await gateway.sessions()).map(({ sessionId }) => sessionId);
const onAnyPort = (home: string) =>
  prefixed({ HOME: home, HOST: "127.0.0.1", HTTP_PORT: 0, MQTT_PORT: 0, TOKENS: "MB16:secret-of-the-laptop" });

test("a token command beside `serve --init` leaves its -wal file alone", async () => {
  const home = scratchFolder();
  await once(startCli(["serve", "--init", "--json"], { env: onAnyPort(home) }).child.stdout, "data");
  expect((await cli(["token", "add", "laptop"], { env: onAnyPort(home) })).code).toBe(0);
  expect(readdirSync(home)).toContain("agentbeacon.db-wal");
});

test("a process keeps its locks when it opens, backs up or tries to lock the same folder again", async () => {
  const home = scratchFolder();
  const unlock = lockHome(home);
  const database = openDatabase(home);
  expect(() => lockHome(home)).toThrow("already using");
  openDatabase(home).close();
  const { file } = await backUp(home, scratchFolder(), 0);
  await cli(["token", "list"], { env: onAnyPort(home) });
  expect(readdirSync(home)).toContain("agentbeacon.db-wal");
  expect((await cli(["restore", file], { env: onAnyPort(home) })).stderr).toContain("already using");
  database.close();
  unlock();
});

test("once the -wal file is deleted nothing is answered as stored, everyone is told, and nothing is lost", async () => {
  const gateway = await startGateway();
  await gateway.report(ask("before"));
  const { wait } = await gateway.report({ status: "waiting", sessionId: "waits" });
  rmSync(`${databaseFile(gateway.home)}-wal`);

  const said = expect.stringMatching(/agentbeacon.db-wal was deleted.*Start it again/);
  const writes = [
    ["/events", ask("before")],
    ["/events", ask("after")],
    ["/api/v1/observations", { v: 1, spool: "spool", sentAt: 1, observations: [] }],
    ["/api/v1/ack", { all: true }],
    [`/api/v1/waits/${wait.handle}/resolve`, { outcome: "completed" }],
    ["/api/v1/tokens", { name: "desk" }],
  ] as const;
  for (const [path, body] of writes)
    expect(await gateway.call(path, { body }), path).toMatchObject({ status: 503, body: { error: { message: said } } });
  const params = { name: STATUS_TOOL, arguments: { status: "failed" } };
  const mcp = await gateway.call("/mcp", {
    body: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    headers: { accept: "application/json, text/event-stream" },
  });
  expect(mcp.body.result).toMatchObject({ isError: true, content: [{ text: said }] });
  expect(await gateway.call("/healthz")).toMatchObject({ status: 503, body: { ok: false, detail: said } });
  expect((await gateway.call("/api/v1/health")).body.providers[0]).toMatchObject({ state: "failing", detail: said });
  expect(await cli(["health"], { env: gateway.env })).toMatchObject({ code: 1, stderr: said });

  expect(await gateway.stop("SIGKILL")).toMatchObject({ stderr: said });
  await gateway.start();
  expect(await idsOn(gateway)).toEqual(["before", "waits"]);
});

test.each(["agentbeacon.db", "agentbeacon.db-shm", "gateway.lock", ""])(
  "what was stored outlives the deletion of home/%s, even if only the stop notices",
  async (name) => {
    const gateway = await startGateway();
    await gateway.report(ask("before"));
    rmSync(join(gateway.home, name), { recursive: true });
    expect(await gateway.stop()).toMatchObject({ code: 1, stderr: expect.stringContaining("was deleted") });
    await gateway.start();
    expect(await idsOn(gateway)).toEqual(["before"]);
  },
);

test.each([
  ["moved into its place", renameSync, 1],
  ["copied over it", copyFileSync, 0],
])("a database that is %s is refused, and is unharmed by the stop", async (_, put, rescued) => {
  const gateway = await startGateway();
  await gateway.report(ask("in-backup"));
  // In a process of its own: libsql ends a connection only when it is collected, and may then write to the database.
  const { file } = JSON.parse((await cli(["backup", scratchFolder(), "--json"], { env: gateway.env })).stdout);
  const backup = readFileSync(file);
  await gateway.report(ask("later"));
  put(file, databaseFile(gateway.home));
  expect((await gateway.call("/events", { body: ask("after") })).status).toBe(503);
  await gateway.stop();
  expect(readFileSync(databaseFile(gateway.home)).equals(backup)).toBe(true);
  expect(readdirSync(gateway.home).filter((name) => name.startsWith("rescued-"))).toHaveLength(rescued);
  await gateway.start();
  expect(await idsOn(gateway)).toEqual(["in-backup"]);
});

test("another process's checkpoints are no loss, but a -wal file that is emptied is", async () => {
  const gateway = await startGateway();
  const path = databaseFile(gateway.home);
  const other = new Database(path);
  for (const mode of ["PASSIVE", "TRUNCATE"]) {
    await gateway.report(ask(mode));
    other.all(`PRAGMA wal_checkpoint(${mode})`);
  }
  utimesSync(path, 0, 0);
  await gateway.report(ask("after"));
  truncateSync(`${path}-wal`);
  expect((await gateway.call("/events", { body: ask("lost") })).status).toBe(503);
});

test("an idle gateway notices a loss by itself, and asks to be stopped", async () => {
  const [home, time] = [scratchFolder(), fakeTime()];
  const log = createLog({ level: "fatal" });
  const gateway = await startInProcess({ settings: readSettings(onAnyPort(home)), log, time });
  rmSync(databaseFile(home));
  await time.advance(40_000, async () => {});
  expect(readdirSync(home)).toContain("agentbeacon.db");
  await gateway.lost;
  await gateway.stop();
});
