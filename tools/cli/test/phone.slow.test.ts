import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

test("phone makes a topic, tests it, and the running gateway uses it, also after a restart", async () => {
  const gateway = await startGateway({ WEBHOOK_URL: "" });
  const { webhook } = gateway;
  const server = new URL(webhook.url).origin;
  const phone = (...args) => cli(["phone", "--server", server, ...args], { env: gateway.env });
  const rings = async (message) => {
    await gateway.report({ status: "needs_attention", sessionId: message, message });
    await expect.poll(() => webhook.alerts.at(-1).message).toBe(message);
    return webhook.alerts.at(-1).topic;
  };

  webhook.answer = () => 403;
  expect(await phone()).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/403.*AUTHORIZATION/s) });
  webhook.answer = () => 200;
  const { stdout } = await phone();
  const [{ topic, title }] = webhook.alerts;
  expect([topic, title]).toEqual([expect.stringMatching(/^agentbeacon-[\da-f]{32}$/), expect.stringContaining("test")]);
  expect(stdout).toMatch(new RegExp(`█.*${server}/${topic}\\n.*no link or button`, "s"));
  expect(await rings("first")).toBe(topic);
  expect(existsSync(join(gateway.home, ".env"))).toBe(false);

  expect(JSON.parse((await phone("--json")).stdout)).toEqual({ url: `${server}/${topic}`, server, topic });
  const renewed = JSON.parse((await phone("--new", "--json")).stdout).topic;
  expect(renewed).not.toBe(topic);
  expect(await rings("second")).toBe(renewed);
  const said = JSON.stringify([(await gateway.call("/api/v1/health")).body, await gateway.stop()]);
  expect([said.includes(topic), said.includes(renewed)]).toEqual([false, false]);
  await gateway.start();
  expect(await rings("third")).toBe(renewed);
});

test("phone refuses where it could not take effect, and sends nothing", async () => {
  const gateway = await startGateway();
  const server = new URL(gateway.webhook.url).origin;
  const { AGENTBEACON_WEBHOOK_URL: _url, ...withoutUrl } = gateway.env;
  const workMachine = scratchFolder();
  for (const [env, given, reason] of [
    [{ AGENTBEACON_HOME: workMachine }, server, "gateway's machine"],
    [gateway.env, server, "AGENTBEACON_WEBHOOK_URL is set"],
    [withoutUrl, server, "last started with AGENTBEACON_WEBHOOK_URL"],
    [withoutUrl, "ftp://127.0.0.1", "--server"],
  ]) {
    expect(await cli(["phone", "--server", given], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(reason),
    });
  }
  expect([gateway.webhook.requests, readdirSync(workMachine)]).toEqual([[], []]);
});

test("mute keeps the phone quiet, status shows it in plain text, and unmute lets the open question ring", async () => {
  const gateway = await startGateway();
  const { latest } = await gateway.subscribe();
  const muted = await gateway.cli(["mute", "--project", "shop", "--for", "2h"]);
  expect(muted).toMatchObject({ stdout: expect.stringMatching(/^The project shop is muted for 2h, until /) });
  expect(muted.stderr).toContain("no session of that project");
  await gateway.report({ status: "needs_attention", project: "shop", message: "**Ship** `v2`?" });
  expect((await gateway.cli(["status"])).stdout).toMatch(/needs you \(muted\).* Ship v2\?\n/);
  expect(latest.get("agentbeacon/v1/sessions/MB16/unknown/default")).toMatchObject({
    message: "Ship v2?",
    mutedUntil: expect.any(String),
  });
  expect((await gateway.cli(["unmute", "MB16:unknown:default"])).stderr).toContain("no mute of its own");
  expect((await gateway.cli(["mute", "--for", "1h"])).stderr).toContain("say what to mute");
  const { token } = (await gateway.call("/api/v1/tokens", { body: { name: "desk" } })).body;
  expect((await gateway.call("/api/v1/mute", { body: { all: true }, token })).status).toBe(403);
  expect(gateway.webhook.requests).toEqual([]);

  expect((await gateway.cli(["unmute"])).stdout).toBe("Nothing is muted.\n");
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ text: "Ship v2?" }]);
});
