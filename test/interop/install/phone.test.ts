import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { startGateway } from "../../support/gateway.ts";
import { condaBin } from "../support/conda.ts";
import { PROJECT } from "./bare-machine.ts";

/** Starts a server until the test ends, and waits until it answers. Returns what it has printed. */
async function startReceiver([program, ...args]: string[], env: object, url: string) {
  const child = spawn(program, args, { cwd: PROJECT, env: { HOME: scratchFolder(), ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  let printed = "";
  child.stdout.on("data", (text) => {
    printed += text;
  });
  await expect.poll(() => fetch(url)).toBeDefined();
  return () => printed;
}

test("a real ntfy takes an alert on a protected topic, with its title whole and a high priority", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const token = `tk_${"a".repeat(29)}`;
  const settings = {
    NTFY_LISTEN_HTTP: address,
    NTFY_AUTH_FILE: join(scratchFolder(), "users.db"),
    NTFY_AUTH_DEFAULT_ACCESS: "deny-all",
    NTFY_AUTH_USERS: `me:$2a$10$${"a".repeat(53)}:admin`,
    NTFY_AUTH_TOKENS: `me:${token}`,
  };
  await startReceiver([join(condaBin("ntfy=2.21.0"), "ntfy"), "serve"], settings, `http://${address}/v1/health`);

  const [topic, authorization] = [`http://${address}/alerts`, `Bearer ${token}`];
  const gateway = await startGateway({
    WEBHOOK_URL: topic,
    WEBHOOK_FORMAT: "ntfy",
    WEBHOOK_AUTHORIZATION: authorization,
  });
  const message = "😀".repeat(500);
  await gateway.report({ status: "needs_attention", agent: "codex", project: "商店", message });
  const received = async () => (await fetch(`${topic}/json?poll=1`, { headers: { authorization } })).json();
  await expect
    .poll(received, { interval: 500 })
    .toMatchObject({ title: "codex needs you · 商店 on MB16", message, priority: 4 });
  expect((await fetch(`${topic}/json?poll=1`)).status).toBe(403);
});

test("the manual's receiver takes a signed alert, and refuses one signed with another secret", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(join(PROJECT, "docs/phone.md"), "utf8"));
  const [PORT, secret] = [await freePort(), `whsec_${btoa("the secret of both sides")}`];
  const url = `http://127.0.0.1:${PORT}`;
  const command = [process.execPath, "--input-type=module", "--eval", code];
  const printed = await startReceiver(command, { PORT, AGENTBEACON_WEBHOOK_SECRET: secret }, url);

  const testAlert = async (WEBHOOK_SECRET: string) =>
    (await (await startGateway({ WEBHOOK_URL: url, WEBHOOK_SECRET })).call("/api/v1/test-alert", { body: {} })).body;
  expect(await testAlert(`whsec_${btoa("another")}`)).toMatchObject({ detail: expect.stringContaining("401") });
  expect(await testAlert(secret)).toMatchObject({ delivered: true });
  await expect.poll(printed).toMatch(/^AgentBeacon test · MB16 .*\n$/);
});
