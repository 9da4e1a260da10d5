import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { COMMAND, cli, scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { backUp } from "../../src/store/backup.ts";
import { Database } from "../../src/store/database.ts";
import { databaseFile, lockHome, openDatabase } from "../../src/store/open.ts";
import { restoreBackup } from "../../src/store/restore.ts";
import { issueToken, loadTokens } from "../../src/store/tokens.ts";

const NOW = Date.parse("2026-01-02T03:04:05Z");

/** A home folder whose database holds these tokens, still in its -wal file. */
function homeWith(...names) {
  const home = scratchFolder();
  const database = openDatabase(home);
  for (const name of names) issueToken(database, { name, kind: "machine", parent: null, history: true, createdAt: 0 });
  return { home, database };
}

const tokensIn = (home) => loadTokens(openDatabase(home)).map(({ name }) => name);

async function json(args, env) {
  const { code, stdout, stderr } = await cli([...args, "--json"], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}

test("a backup taken while reports pour in brings the board, the waits and the unsent alerts to a new machine", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => 503;
  await gateway.report({ status: "needs_attention", sessionId: "asks", message: "Ship it?" });
  const { wait } = await gateway.report({ status: "waiting", sessionId: "waits", wait: { id: "deploy" } });
  const before = await gateway.sessions();

  const taking = json(["backup"], gateway.env);
  let taken = false;
  void taking.finally(() => {
    taken = true;
  });
  for (let n = 0; !taken && n < 2000; n++) await gateway.report({ status: "working", sessionId: `busy-${n % 20}` });
  const { file } = await taking;
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const home = join(scratchFolder(), "new");
  expect(await json(["restore", file], { AGENTBEACON_HOME: home })).toMatchObject({ replaced: null });
  const moved = await startGateway({}, { home });
  expect(await moved.sessions()).toEqual(expect.arrayContaining(before));
  expect(await moved.history({ key: before[0].key })).toContainEqual(expect.objectContaining({ message: "Ship it?" }));
  await expect.poll(() => moved.webhook.alerts.map(({ id }) => id)).toEqual([gateway.webhook.requests[0].alert.id]);
  const resolved = await moved.call(`/api/v1/waits/${wait.handle}/resolve`, { body: { outcome: "completed" } });
  expect(resolved.body.session.status).toBe("completed");
});

test("after a power cut and a restore, the old -wal file is not replayed, and an old press acknowledges no new question", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "working" });
  const { file } = await json(["backup", join(scratchFolder(), "copy.db")], gateway.env);
  const { session: lost } = await gateway.report({ status: "needs_attention", message: "The old question" });
  await gateway.stop("SIGKILL");
  const wal = readFileSync(`${databaseFile(gateway.home)}-wal`);

  const { replaced } = await json(["restore", file], gateway.env);
  expect(readFileSync(join(replaced, "agentbeacon.db-wal")).equals(wal)).toBe(true);
  await gateway.start();
  expect(await gateway.sessions()).toMatchObject([{ status: "working" }]);

  const { session } = await gateway.report({ status: "needs_attention", message: "The new question" });
  expect(session.episode).toBeGreaterThan(lost.episode);
  await gateway.call(`/api/v1/sessions/${session.key}/ack`, { body: { episode: lost.episode } });
  expect(await gateway.sessions()).toMatchObject([{ message: "The new question", acknowledged: false }]);
});

test("a backup goes through a pipe into a restore, which names the tokens that work again", () => {
  const [{ home: from }, to] = [homeWith("MB16"), scratchFolder()];
  const script = 'AGENTBEACON_HOME="$2" "$0" "$1" backup - | AGENTBEACON_HOME="$3" "$0" "$1" restore -';
  const said = execFileSync("sh", ["-c", script, process.execPath, COMMAND, from, to], { env: {}, encoding: "utf8" });
  expect(said).toContain("even if revoked since: MB16.");
  expect(tokensIn(to)).toEqual(["MB16"]);
  expect([...readdirSync(from), ...readdirSync(to)].filter((name) => name.includes("draft"))).toEqual([]);
});

test("a backup never replaces a file, least of all the database", async () => {
  const { home } = homeWith("MB16");
  const folder = scratchFolder();
  const { file } = await backUp(home, folder, NOW);
  expect(file).toBe(join(folder, "agentbeacon-20260102T030405Z.db"));
  writeFileSync(file, "precious");
  for (const place of [file, folder, databaseFile(home)])
    await expect(backUp(home, place, NOW)).rejects.toThrow("already exists, and was left as it is");
  expect(readFileSync(file, "utf8")).toBe("precious");
  expect(readdirSync(folder)).toHaveLength(1);
  expect(tokensIn(home)).toEqual(["MB16"]);
});

test("a backup from the wrong home folder, or to a missing one, says so and makes nothing", async () => {
  const empty = scratchFolder();
  await expect(backUp(empty, empty, NOW)).rejects.toThrow(/there is no database.*AGENTBEACON_HOME/s);
  await expect(backUp(homeWith().home, join(empty, "usb/copy.db"), NOW)).rejects.toThrow("its folder exists");
  expect(readdirSync(empty)).toEqual([]);
});

test("a backup that runs out of room fails, and leaves no half file", async () => {
  const folder = scratchFolder();
  const env = { AGENTBEACON_HOME: homeWith("MB16").home };
  const { code, stderr } = await cli(["backup", folder], { env, before: ["prlimit", "--fsize=40000"] });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("has room") });
  expect(readdirSync(folder)).toEqual([]);
});

test("a backup leaves the database in its format, whichever version serves it", async () => {
  const { home, database } = homeWith();
  database.exec("PRAGMA user_version = 999");
  const { file } = await backUp(home, scratchFolder(), NOW);
  for (const each of [database, new Database(file)])
    expect(each.all("PRAGMA user_version")).toEqual([{ user_version: 999 }]);
});

const edited = (sql) => (file) => new Database(file).exec(sql);

test.each([
  ["a missing file", "cannot be read", (file) => `${file}.typo`],
  ["an empty file", "holds no AgentBeacon data", (file) => writeFileSync(file, "")],
  ["a text file", "is not a backup", (file) => writeFileSync(file, "AGENTBEACON_HOLD=0\n".repeat(50))],
  ["half a backup", "is damaged", (file) => writeFileSync(file, readFileSync(file).subarray(0, 30_000))],
  ["a backup with a hole", "is damaged", (file) => writeFileSync(file, readFileSync(file).fill(0, 4096, 8192))],
  ["another program's database", "holds no AgentBeacon data", edited("DROP TABLE progress")],
  ["a later version's backup", "from a newer AgentBeacon", edited("PRAGMA user_version = 999")],
])("restoring %s is refused, and changes nothing", async (_what, why, spoil) => {
  const { file } = await backUp(homeWith("old").home, scratchFolder(), NOW);
  const named = spoil(file);
  const { home } = homeWith("present");
  await expect(restoreBackup(home, typeof named === "string" ? named : file, NOW)).rejects.toThrow(why);
  expect(readdirSync(home).filter((name) => !/^(agentbeacon\.db|gateway\.lock)/.test(name))).toEqual([]);
  expect(tokensIn(home)).toEqual(["present"]);
});

test("a restore is refused while a gateway serves", async () => {
  const { home } = homeWith("present");
  const { file } = await backUp(home, scratchFolder(), NOW);
  const unlock = lockHome(home);
  await expect(restoreBackup(home, file, NOW)).rejects.toThrow(/gateway.*already.*Stop it/);
  unlock();
});

test("root does not restore into the service's folder, which could not open the result", async ({ onTestFinished }) => {
  const home = join(scratchFolder(), "service");
  mkdirSync(home);
  if (process.getuid() === 0) chownSync(home, 1000, 1000);
  const asRoot = vi.spyOn(process, "getuid").mockReturnValue(0);
  onTestFinished(() => asRoot.mockRestore());
  await expect(restoreBackup(home, "backup.db", NOW)).rejects.toThrow("Run this as its owner");
  expect(readdirSync(home)).toEqual([]);
});

test("a restore keeps a damaged database, and only reads the backup", async () => {
  const { file } = await backUp(homeWith("MB16").home, scratchFolder(), NOW);
  const [bytes, home] = [readFileSync(file), scratchFolder()];
  writeFileSync(databaseFile(home), "what the SD card made of it");
  const { replaced } = await restoreBackup(home, file, NOW);
  expect(readFileSync(databaseFile(replaced), "utf8")).toBe("what the SD card made of it");
  expect(readFileSync(file).equals(bytes)).toBe(true);
  expect(tokensIn(home)).toEqual(["MB16"]);
});

test("a mistaken restore is undone from the files that it kept, with what was only in the -wal file", async () => {
  const { file } = await backUp(homeWith("old").home, scratchFolder(), NOW);
  const { home } = homeWith("present");
  const { replaced } = await restoreBackup(home, file, NOW);
  expect(existsSync(`${databaseFile(replaced)}-wal`)).toBe(true);
  expect(await restoreBackup(home, databaseFile(replaced), NOW)).toMatchObject({ tokens: ["present"] });
});
