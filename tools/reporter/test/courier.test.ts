import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { saveConnection } from "../src/connection.ts";
import { Courier, PACE } from "../src/courier/courier.ts";
import { acquireLock } from "../src/courier/lock.ts";
import { namesIn } from "../src/files.ts";
import { pathOf } from "../src/paths.ts";
import { append } from "../src/spool/append.ts";
import { Queue } from "../src/spool/queue.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

const QUICK = {
  ...PACE,
  lookMs: 10,
  dialogLookMs: 10,
  heartbeatMs: 40,
  firstRetryMs: 1,
  longestRetryMs: 10,
  noticeAfterMs: 0,
  lingerMs: 30,
};
const DIALOG = { kind: "blocked", reason: "permission", message: "Bash: make" };

function leave(home, observations, limit = undefined) {
  for (const each of observations) {
    append(home, { observation: { at: Date.now(), agent: "codex", sessionId: "s1", ...each } }, limit);
  }
}

/** A courier in this process, at a quick pace. */
function carry({ home }, env = {}) {
  const lock = acquireLock(home);
  const notices = [];
  const notify = async (notice) => void notices.push(notice);
  const finished = new Courier({ home, lock, env, pace: QUICK, notify }).run().finally(lock.release);
  onTestFinished(async () => {
    lock.release();
    await finished;
  });
  return { finished, notices };
}

test("an answer that is lost on the way makes the courier send again, and the gateway alerts once", async () => {
  const gateway = await startGateway();
  const proxy = await startStandIn(async ({ batch }) => {
    const { status, body } = await gateway.call("/api/v1/observations", { body: batch });
    return proxy.requests.length < 3 ? [502, "<html>Bad gateway</html>"] : [status, body];
  });
  const machine = workstation(proxy);
  leave(machine.home, [{ kind: "prompt" }, DIALOG, { kind: "activity" }, { kind: "turn_ended" }]);
  expect(await carry(machine).finished).toBe(true);
  const statuses = (await gateway.history()).filter(({ type }) => type === "status").map(({ status }) => status);
  expect(statuses).toEqual(["working", "needs_attention", "working", "completed"]);
});

test("a backlog of several batches arrives whole and in order, past an entry that the gateway refuses", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  const activity = Array.from({ length: 520 }, () => ({ kind: "activity" }));
  leave(machine.home, [{ kind: "prompt" }, { kind: "of_a_later_version" }, ...activity, { kind: "turn_ended" }]);
  await carry(machine).finished;
  expect(await gateway.sessions()).toMatchObject([{ status: "completed" }]);
  expect([machine.spool().waiting, machine.log()]).toEqual([
    0,
    expect.stringContaining("refused a of_a_later_version"),
  ]);
});

test("a refused token loses nothing: the log says what to do, and a new token is used at once", async () => {
  const gateway = await startGateway();
  const machine = workstation({ url: gateway.url, token: "revoked-last-week" });
  leave(machine.home, [DIALOG]);
  carry(machine);
  await expect.poll(machine.log).toContain("agentbeacon token add");
  saveConnection(machine.home, { url: gateway.url, token: gateway.token, headers: {} });
  await expect.poll(gateway.sessions).toMatchObject([{ status: "needs_attention" }]);
  expect(machine.log()).not.toContain("revoked-last-week");
});

test.each([
  ["a login page", [200, "<html>Sign in</html>"]],
  ["a redirect", [302, ""]],
  ["some other service", [200, { ok: true }]],
])("%s in the gateway's place is not taken for delivery, and is logged once", async (_, answer) => {
  const standIn = await startStandIn(() => answer);
  const machine = workstation(standIn);
  leave(machine.home, [DIALOG]);
  carry(machine);
  await expect.poll(() => standIn.requests.length).toBeGreaterThan(20);
  expect(machine.spool()).toMatchObject({
    waiting: 1,
    error: { message: expect.stringContaining("Check the address") },
  });
  expect(machine.log().trim().split("\n")).toHaveLength(1);
});

test("heartbeats carry the extra headers for as long as a turn is open, and the last batch says goodbye", async () => {
  const standIn = await startStandIn(confirm);
  const machine = workstation({ ...standIn, headers: { "CF-Access-Client-Id": "id.access" } });
  leave(machine.home, [{ kind: "prompt" }]);
  const { finished } = carry(machine);
  await expect.poll(() => standIn.requests.length).toBeGreaterThan(3);
  expect(standIn.requests[2]).toMatchObject({
    headers: { "cf-access-client-id": "id.access", authorization: "Bearer secret" },
    batch: { observations: [], final: false },
  });
  leave(machine.home, [{ kind: "ended" }]);
  expect(await finished).toBe(true);
  expect(standIn.requests.at(-1).batch.final).toBe(true);
});

test("there is one courier to a home, and it stops when the home is deleted", async () => {
  const machine = workstation(await startStandIn(confirm));
  leave(machine.home, [{ kind: "prompt" }]);
  const { finished } = carry(machine);
  expect(acquireLock(machine.home)).toBeNull();
  rmSync(machine.home, { recursive: true });
  expect(await finished).toBe(false);
});

describe("with the gateway away, the desktop hears", () => {
  test.each([
    ["of a dialog, once", [DIALOG, { ...DIALOG, echo: true }], ["codex needs you"]],
    ["of a turn's end, without calling it a success", [{ kind: "turn_ended" }], ["codex ended its turn"]],
    ["of a run that stopped", [{ kind: "prompt" }, { kind: "ended" }], ["codex has stopped"]],
    ["nothing of a dialog that was answered", [DIALOG, { kind: "activity" }], []],
    ["nothing of a session that the person closed", [{ kind: "turn_ended" }, { kind: "ended", attended: true }], []],
    ["nothing of a session that never began", [{ kind: "ended" }], []],
    ["nothing where that is switched off", [DIALOG], [], { AGENTBEACON_DESKTOP_NOTIFICATIONS: "off" }],
  ])("%s", async (_, observations, titles, env = {}) => {
    const standIn = await startStandIn(() => [503, "away"]);
    const machine = workstation(standIn);
    leave(machine.home, observations);
    const { notices } = carry(machine, env);
    await expect.poll(() => standIn.requests.length).toBeGreaterThan(10);
    expect(notices.map(({ title }) => title)).toEqual(titles);
  });
});

describe("the spool", () => {
  const ACTIVITY = Array.from({ length: 30 }, () => ({ kind: "activity" }));
  function claimed(home, limit = undefined) {
    const queue = new Queue(home, limit);
    queue.open();
    queue.claim();
    queue.trim();
    return queue;
  }

  test.each([
    ["while no courier runs", 10, undefined],
    ["while the gateway is away", undefined, 10],
  ])("is bounded %s, and gives up tool activity before a dialog or a result", (_, incomingLimit, queueLimit) => {
    const home = scratchFolder();
    leave(
      home,
      [{ kind: "prompt" }, { ...DIALOG, sessionId: "s2" }, ...ACTIVITY, { kind: "turn_ended" }],
      incomingLimit,
    );
    const kinds = claimed(home, queueLimit).entries.map(({ observation }) => observation.kind);
    expect(namesIn(pathOf(home, "queue"))).toHaveLength(10);
    expect(kinds.filter((kind) => kind !== "activity")).toEqual(["prompt", "blocked", "turn_ended"]);
  });

  test("keeps the newest when it is full of nothing but results", () => {
    const home = scratchFolder();
    leave(
      home,
      ["a", "b", "c"].map((sessionId) => ({ kind: "turn_ended", sessionId })),
    );
    expect(claimed(home, 2).entries.map(({ observation }) => observation.sessionId)).toEqual(["b", "c"]);
  });

  test("never repeats a number after a restart, and sets aside an entry that a power cut left empty", () => {
    const home = scratchFolder();
    leave(home, [DIALOG]);
    const before = claimed(home);
    const [{ seq }] = before.entries;
    before.remove(before.entries);
    writeFileSync(pathOf(home, "incoming", "0.prompt"), "");
    leave(home, [DIALOG]);
    const after = claimed(home);
    expect([after.id, after.entries.length, after.entries[0].seq > seq]).toEqual([before.id, 1, true]);
    expect(namesIn(pathOf(home, "unreadable"))).toEqual(["0.prompt"]);
  });

  test("does not let an entry that cannot be read hold up the dialog behind it", () => {
    const home = scratchFolder();
    mkdirSync(pathOf(home, "incoming", "0.prompt"), { recursive: true });
    leave(home, [DIALOG]);
    expect(claimed(home).entries).toMatchObject([{ observation: DIALOG }]);
  });
});
