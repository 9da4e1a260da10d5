import { STATUS_TOOL } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { cli, startCli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

const KEY = "MB16:unknown:default";
const refusal = (message) => ({ code: 1, stderr: expect.stringMatching(message) });

test("report opens a wait, the board counts it down, and resolve needs only the address and the handle", async () => {
  const gateway = await startGateway();
  const flags = ["--session-id", "s1", "--wait-id", "ci", "--deadline", "20m30s", "--next", "Merge it"];
  const { stdout } = await gateway.cli(["report", "waiting", "CI runs", ...flags]);
  const [, handle] = /^MB16:unknown:s1 is waiting\.\nThe wait "ci" is due at .*\nHandle: (\S+)\n$/.exec(stdout);
  expect((await gateway.cli(["status"])).stdout).toMatch(/waiting.*(20|19)m left · CI runs/);

  const resolve = (...words) => cli(["resolve", ...words], { env: { AGENTBEACON_URL: gateway.url } });
  expect((await resolve(handle, "completed", "Green")).stdout).toBe(
    'The wait "ci" completed. MB16:unknown:s1 is needs_attention.\n',
  );
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ text: "Green\nNext: Merge it" }]);
  expect(await resolve(handle, "failed")).toMatchObject(refusal(/"ci" is already over/));
  expect(await resolve("../no/such", "failed")).toMatchObject(refusal(/no wait has this handle/));
});

test("a wait from MCP expires across a kill, and takes a late result over HTTP with no token", async () => {
  const gateway = await startGateway();
  const wait = { id: "ci", deadline: "0.2s", onDeadline: "failed" };
  const params = { name: STATUS_TOOL, arguments: { status: "waiting", wait } };
  const { body } = await gateway.call("/mcp", {
    body: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    headers: { accept: "application/json, text/event-stream" },
  });
  const { handle } = JSON.parse(body.result.content[0].text).wait;
  await gateway.stop("SIGKILL");
  await gateway.start();
  await expect.poll(gateway.sessions).toMatchObject([{ status: "failed", reason: "deadline" }]);

  const resolve = (id, outcome) => gateway.call(`/api/v1/waits/${id}/resolve`, { body: { outcome }, token: null });
  expect(await resolve(handle, "done")).toMatchObject({ status: 400, body: { error: { code: "invalid_input" } } });
  expect(await resolve(handle, "completed")).toMatchObject({ status: 200, body: { wait: { late: true } } });
  expect(await resolve(handle, "completed")).toMatchObject({ status: 409, body: { error: { code: "handle_spent" } } });
  expect(await resolve("guess", "completed")).toMatchObject({
    status: 404,
    body: { error: { code: "unknown_handle" } },
  });
  expect(await gateway.call("/events", { body: { status: "waiting", wait: { deadline: 0 } } })).toMatchObject({
    status: 400,
    body: { error: { code: "invalid_deadline" } },
  });
  expect((await gateway.history({ type: "wait" })).map(({ action }) => action)).toEqual(["opened", "expired", "late"]);
});

test("a report with an older --at does not undo a newer one", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "failed", at: "2024-01-02T03:04:05Z" });
  expect((await gateway.cli(["report", "working", "--at", "2024-01-02T03:04:04Z"])).stdout).toMatch(
    /is failed\. A newer/,
  );
});

test("status --until waits for a session that is not there yet, through a restart of the gateway", async () => {
  const gateway = await startGateway();
  await gateway.stop();
  const waiter = startCli(["status", "--until", "completed,Needs-Attention", KEY, "--json"], {
    env: gateway.machineEnv(),
  });
  await expect.poll(() => waiter.stderr).toMatch(/cannot reach.*Still trying/s);
  await gateway.start();
  await gateway.report({ status: "completed", sessionId: "other" });
  await gateway.report({ status: "working" });
  const timedOut = await gateway.cli(["status", "--until", "completed", KEY, "--timeout", "1s"]);
  expect([timedOut.code, waiter.child.exitCode]).toEqual([124, null]);
  await gateway.stop("SIGKILL");
  await gateway.start();
  await gateway.report({ status: "needs_attention", message: "Ship\u2028it?" });
  const { code, stdout } = await waiter.ended;
  expect([code, JSON.parse(stdout).sessions]).toMatchObject([0, [{ key: KEY, status: "needs_attention" }]]);

  await gateway.cli(["run", "--session", "s2", "--", "false"]);
  expect(await gateway.cli(["status", "--until", "completed", "MB16:false:s2"])).toMatchObject(
    refusal(/is over, and never became completed. It was failed/),
  );
});

test.each([
  [["report", "completed", "--deadline", "5m"], /only waiting opens a wait/],
  [["resolve", "handle", ""], /outcome: "" is not one of completed, failed/],
  [["resolve", "handle", "completed"], /Give its address with --url/],
  [["status", "--until", "done", KEY], /"done" is not one of/],
  [["status", "--until", "completed"], /needs a session: its key/],
])("%j is refused with a reason", async (args, message) => {
  expect(await cli(args)).toMatchObject(refusal(message));
});
