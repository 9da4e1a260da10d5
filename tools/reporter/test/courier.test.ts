import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { saveConnection } from "../../../shared/client/src/connection.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { acquireLock } from "../src/courier/lock.ts";
import { firstSpool } from "../src/paths.ts";
import { carry, DIALOG, leave } from "./support/courier.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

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
  const many = Array.from({ length: 520 }, (_, index) => ({ kind: "task_ended", id: `t${index}` }));
  leave(machine.home, [{ kind: "prompt" }, { kind: "of_a_later_version" }, ...many, { kind: "turn_ended" }]);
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
  expect(acquireLock(firstSpool(machine.home))).toBeNull();
  rmSync(machine.home, { recursive: true });
  expect(await finished).toBe(false);
});

describe("with the gateway away, the desktop hears", () => {
  test.each([
    ["of a dialog, once", [DIALOG, { ...DIALOG, echo: true }], ["codex needs you"]],
    ["of a turn's end, without calling it a success", [{ kind: "turn_ended" }], ["codex ended its turn"]],
    ["of a run that stopped", [{ kind: "prompt" }, { kind: "ended" }], ["codex has stopped"]],
    [
      "of a parent's dialog, after a subagent's has come and gone",
      [DIALOG, { ...DIALOG, actor: "a1" }, { kind: "activity", actor: "a1" }],
      ["codex needs you"],
    ],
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
