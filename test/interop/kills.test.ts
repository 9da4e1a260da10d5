import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { livingCourier } from "../../tools/reporter/src/courier/lock.ts";
import { startCli } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";

const KILLS = 200;
const AGENTS = 2;

test("200 kills at random moments, of hooks, the courier and the gateway, lose no alert", {
  timeout: 900_000,
}, async () => {
  const gateway = await startGateway();
  const env = gateway.machineEnv();
  const hooks = new Set();
  const asked = [];
  let sessions = 0;
  let working = true;

  function killCourier() {
    const pid = livingCourier(env.AGENTBEACON_HOME)?.pid;
    return pid !== undefined && process.kill(pid, "SIGKILL");
  }
  onTestFinished(() => void killCourier());

  /** A session of its own each time, so that no later hook can make up for a lost one. */
  async function askPermission() {
    const payload = {
      hook_event_name: "PermissionRequest",
      session_id: `s${sessions++}`,
      cwd: env.HOME,
      tool_name: "Bash",
      tool_input: { command: "make deploy" },
    };
    const { child, ended } = startCli(["hook", "claude-code"], { env });
    hooks.add(child);
    child.stdin.on("error", () => child.stdin.destroy()).end(JSON.stringify(payload));
    const { code, signal } = await ended;
    hooks.delete(child);
    if (signal) return;
    expect(code).toBe(0);
    asked.push(payload.session_id);
  }
  const agents = Array.from({ length: AGENTS }, async () => {
    while (working) await askPermission().then(() => sleep(150));
  });

  const victims = {
    hook: async () => [...hooks][0]?.kill("SIGKILL"),
    courier: async () => killCourier(),
    gateway: () =>
      gateway
        .stop("SIGKILL")
        .then(() => gateway.start())
        .then(() => true),
  };
  const blow = fc.tuple(
    fc.constantFrom("hook", "courier", "gateway", "gateway"),
    fc.nat(800),
    fc.constantFrom(200, 200, 503, "drop"),
  );
  for (const [victim, delay, answer] of fc.sample(blow, { seed: 1, numRuns: KILLS, unbiased: true })) {
    gateway.webhook.answer = () => answer;
    await sleep(delay);
    while (!(await victims[victim]())) await sleep(7);
  }
  working = false;
  await Promise.all(agents);
  gateway.webhook.answer = () => 200;
  await askPermission();

  const idsOf = (id) =>
    new Set(
      gateway.webhook.alerts
        .filter(({ session, reminder }) => session.sessionId === id && !reminder)
        .map((alert) => alert.id),
    );
  expect(asked.length).toBeGreaterThan(KILLS);
  await expect.poll(() => asked.filter((id) => idsOf(id).size !== 1), { timeout: 120_000, interval: 500 }).toEqual([]);
  expect(new Set(gateway.webhook.alerts.map(({ type }) => type))).toEqual(new Set(["needs_attention"]));
});
