import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { databaseFile } from "../../gateway/src/store/open.ts";
import { loadQueuedAlerts } from "../../gateway/src/store/outbox.ts";
import { issueToken } from "../../gateway/src/store/tokens.ts";
import { createWorld } from "../support/world.ts";
import { countRows } from "./tables.ts";

/** One session in each state that has facts of its own. */
async function live(world: ReturnType<typeof createWorld>) {
  const hooks = (sessionId: string, ...observations: object[]) =>
    world.observe(observations.map((observation) => ({ sessionId, project: "shop", attended: true, ...observation })));
  const report = (sessionId: string, fields: object) =>
    world.report({ agent: "codex", sessionId, ...fields }, "Studio");

  await report("stale", { status: "working", task: "Index the archive" });
  const overdue = { id: "import", deadline: "5m", next: "Read the import's log" };
  const expired = await report("expired", { status: "waiting", wait: overdue });
  await hooks("closed", { kind: "prompt" }, { kind: "blocked", reason: "question" });
  await world.advance("5s");
  await hooks("closed", { kind: "ended" });
  // Enough history that the search index takes it in.
  for (let n = 0; n < 260; n++) await report("busy", { status: "working", message: `Step ${n}` });
  await world.advance("21m");

  await report("seen", { status: "completed", message: "Überall grün 🎉", branch: "修正" });
  await world.ack({ key: "Studio:codex:seen" });
  const deploy = { id: "deploy", deadline: "1h", next: "Run the smoke tests" };
  const open = await report("resolvable", { status: "waiting", wait: deploy });
  await report("due", { status: "waiting", wait: { deadline: "2m", onDeadline: "failed" } });
  await hooks("run", { kind: "run_started", attended: false, deadlineMs: 180_000, requireVerdict: true });
  const review = { id: "review", type: "subagent", description: "Review" };
  await hooks("background", { kind: "prompt" }, { kind: "task_started", background: review }, { kind: "turn_ended" });

  world.webhook = () => ({ outcome: "refused", why: "it answered HTTP 404" });
  await report("given-up", { status: "completed", message: "The build broke." });
  const givenUp = world.attempts.at(-1).alert.id;
  await world.mute({ key: "Studio:codex:seen" });
  world.webhook = () => ({ outcome: "retry", why: "it answered HTTP 503" });
  await report("unsent", { status: "needs_attention", message: "Ship it?", id: "report-1" });
  const dialog = { kind: "blocked", reason: "permission", message: "Bash: make deploy", call: "call-1" };
  await hooks("held", { kind: "prompt", task: "Fix checkout" }, dialog);
  return { handles: { open: open.wait.handle, expired: expired.wait.handle }, givenUp };
}

/** A gateway's database, and in expected.json what that gateway answered just before it stopped. */
export async function makeGateway(folder: string) {
  const world = createWorld();
  const { database } = world;
  const token = { parent: null, history: false, createdAt: world.now() };
  const tokens = {
    MB16: issueToken(database, { ...token, name: "MB16", kind: "machine", history: true }),
    desk: issueToken(database, { ...token, name: "desk", kind: "viewer", parent: "MB16" }),
  };
  const secrets = await live(world);
  const { through } = await world.batch({});
  await world.engine.stop();

  const rows = countRows(database);
  const empty = Object.keys(rows).filter((table) => rows[table] === 0);
  if (empty.length > 0) throw new Error(`Nothing here puts a row in ${empty.join(", ")}.`);
  if (loadQueuedAlerts(database).length !== 1) throw new Error("One alert must be left unsent.");

  mkdirSync(folder, { recursive: true });
  database.all("VACUUM INTO ?", databaseFile(folder));
  const unsent = world.attempts.at(-1).alert;
  const expected = { now: world.now(), rows, tokens, ...secrets, through, unsent };
  const answers = { sessions: world.sessions(), history: world.history().filter(({ key }) => !key.endsWith(":busy")) };
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify({ ...expected, ...answers }, null, 1)}\n`);
}
