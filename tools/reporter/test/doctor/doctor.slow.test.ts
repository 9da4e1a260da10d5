import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { saveConnection } from "../../../../shared/client/src/connection.ts";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { freePort } from "../../../../test/support/free-port.ts";
import { startGateway } from "../../../../test/support/gateway.ts";
import { checkAgents } from "../../src/doctor/agents.ts";
import { checkGateway } from "../../src/doctor/gateway.ts";
import { firstSpool } from "../../src/paths.ts";
import { readSpoolState } from "../../src/spool/state.ts";
import { workMachine } from "../install/commands.ts";
import { fakePackage, workplace } from "../install/workplace.ts";

const byName = (checks) => Object.fromEntries(checks.map((check) => [check.name, check]));
const says = (state, detail, remedy) => ({
  state,
  detail: expect.stringContaining(detail),
  remedy: expect.stringContaining(remedy),
});

const save = ({ home }, { url, token }) => saveConnection(home, { url, token, headers: {} });

async function doctor(machine, ...words) {
  const { code, stdout } = await machine.run(["doctor", "--json", ...words]);
  return { code, ...byName(JSON.parse(stdout).checks) };
}

test("on a healthy machine every link is well, and the test alert reaches the webhook but not the board", async () => {
  const gateway = await startGateway();
  const machine = workMachine();
  await machine.connect(gateway);
  const { code, stdout } = await machine.run(["doctor"]);
  expect(code).toBe(0);
  for (const name of ["gateway", "token", "clock", "webhook", "broker", "test alert", "settings", "spool"]) {
    expect(stdout).toMatch(new RegExp(`^ok +${name} `, "m"));
  }
  expect(stdout).toMatch(/^off +hue +No Hue bridge is paired/m);
  expect(stdout).toMatch(/^warning +claude-code .*no hook has run yet\.\n +Start it anew/m);
  expect(stdout).not.toContain(gateway.token);
  expect(gateway.webhook.alerts).toMatchObject([{ title: "AgentBeacon test · MB16" }]);
  expect(await gateway.sessions()).toEqual([]);

  await machine.hook();
  const later = await doctor(machine, "--no-test-alert");
  expect(later["claude-code"]).toMatchObject({ state: "ok", detail: expect.stringMatching(/last hook ran .* ago/) });
  expect(later).not.toHaveProperty("test alert");
});

test("a failing webhook, upstream broker and Hue bridge each come with a remedy, and with no secret", async () => {
  const home = scratchFolder();
  const bridge = { id: "001788fffe000001", host: "127.0.0.1", port: await freePort(), key: "hunter2" };
  mkdirSync(join(home, "hue"));
  writeFileSync(
    join(home, "hue/bridge.json"),
    JSON.stringify({ v: 1, bridge, use: [{ id: "1", kind: "light", name: "Desk" }] }),
  );
  const gateway = await startGateway({ MQTT_UPSTREAM: `mqtt://me:hunter2@127.0.0.1:${await freePort()}` }, { home });
  gateway.webhook.answer = () => 404;
  await gateway.report({ status: "failed" });
  const health = async () => JSON.stringify((await gateway.call("/api/v1/health")).body);
  await expect.poll(health).toMatch(/HTTP 404.*Check that it runs.*Check its power/);

  const env = gateway.machineEnv();
  const checks = byName(await checkGateway(env.AGENTBEACON_HOME, env));
  expect(checks).toMatchObject({
    webhook: says("failed", "Alerts are not arriving", "AGENTBEACON_WEBHOOK_"),
    "test alert": says("failed", "HTTP 404", "AGENTBEACON_WEBHOOK_"),
    "mqtt-upstream": says("failed", "127.0.0.1", "Check that it runs"),
    hue: says("failed", "Hue bridge", "Check its power"),
  });
  expect(JSON.stringify(checks)).not.toContain("hunter2");

  gateway.webhook.answer = () => 204;
  expect(byName(await checkGateway(env.AGENTBEACON_HOME, env)).webhook).toMatchObject({ state: "ok" });
});

test("a refused token and a gateway that is away show with the reports that wait, until they are sent", async () => {
  const gateway = await startGateway();
  const machine = workMachine();
  save(machine, gateway);
  await gateway.stop();
  await machine.hook();
  await expect.poll(() => readSpoolState(firstSpool(machine.home)).error).toBeDefined();
  expect(await doctor(machine)).toMatchObject({
    code: 1,
    gateway: says("failed", "cannot reach the gateway", "agentbeacon serve"),
    spool: says("failed", "1 waiting", "they are sent within 15 s"),
  });

  await gateway.start({ TOKENS: "MB16:the-new-secret-of-the-laptop" });
  const { token } = byName(await checkGateway(machine.home, {}));
  expect(token).toMatchObject(says("failed", "refused", "agentbeacon token add"));
  await machine.run(["connect", "--token", "the-new-secret-of-the-laptop", "--yes"]);
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ type: "needs_attention" }]);
});

test("a wrong clock, a token that others can read, and a gateway with no webhook are each named", async () => {
  const gateway = await startGateway({ WEBHOOK_URL: "" });
  const machine = workMachine();
  save(machine, gateway);
  chmodSync(machine.connectionFile, 0o644);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 7_300_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(byName(await checkGateway(machine.home, {}))).toMatchObject({
    token: says("failed", "Other users", "chmod 600"),
    clock: says("failed", "ahead of the gateway", "network time"),
    webhook: says("warning", "No alert reaches a phone", "AGENTBEACON_WEBHOOK_URL"),
  });
});

test("a machine that was never connected is told how to be, and a wrong setting is named", async () => {
  const machine = workMachine();
  machine.env.AGENTBEACON_SEND_TEXT = "maybe";
  expect(await doctor(machine)).toMatchObject({
    code: 1,
    gateway: says("failed", "not connected", "agentbeacon token add"),
    settings: says("failed", "AGENTBEACON_SEND_TEXT", "Mend the setting"),
    "claude-code": says("warning", "Claude Code 2.1.358 is not connected", "connect --agent claude-code"),
  });
});

test("an agent's hooks that were removed, broken, switched off or left without their program are found", async () => {
  const machine = workplace();
  const dist = fakePackage(machine.user);
  machine.connect("gemini");
  const file = ".gemini/settings.json";
  const settings = machine.settings(file);
  async function check(text) {
    machine.write(file, typeof text === "string" ? text : JSON.stringify(text));
    return byName(await checkAgents(machine.user)).gemini;
  }
  const reconnect = "connect --agent gemini";
  expect(await check({ ...settings, hooks: {} })).toMatchObject(says("failed", "missing or out of date", reconnect));
  expect(await check("{\n,")).toMatchObject(says("failed", "settings.json: line 2", "Mend that file"));
  const off = { ...settings, hooksConfig: { enabled: false } };
  expect(await check(off)).toMatchObject(says("failed", "hooksConfig.enabled is false", "Remove it"));

  rmSync(dist, { recursive: true });
  expect(byName(await checkAgents(machine.user)).launcher).toMatchObject(says("warning", "a copy", "connect"));
  rmSync(join(machine.user.paths.home, "launcher/spare"), { recursive: true });
  expect(await check(settings)).toMatchObject(says("failed", "its program is gone", reconnect));
  rmSync(join(machine.user.paths.home, "launcher"), { recursive: true });
  expect(await check(settings)).toMatchObject(says("failed", "agentbeacon.sh, which is gone", reconnect));
});
