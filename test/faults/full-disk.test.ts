import { execFileSync } from "node:child_process";
import { TOPICS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";

test("on a full disk reports are refused by name, everyone is told, and with room again nothing is missing", async () => {
  // A real file system of 1 MB, in a mount namespace of the gateway's own.
  const home = scratchFolder();
  const mounted = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"',
    home,
  ];
  const gateway = await startGateway({}, { home, before: mounted });
  const { latest } = await gateway.subscribe();
  const send = (sessionId) =>
    gateway.call("/events", { body: { status: "needs_attention", sessionId, message: "x".repeat(900) } });

  let stored = 0;
  let answer = await send(stored);
  while (answer.status === 200) answer = await send(++stored);
  expect(stored).toBeGreaterThan(0);
  expect(answer).toMatchObject({
    status: 507,
    body: { error: { code: "disk_full", message: expect.stringContaining("is full") } },
  });
  expect(await gateway.sessions()).toHaveLength(stored);
  expect((await gateway.call("/healthz")).status).toBe(503);
  await expect.poll(() => latest.get(TOPICS.summary).deliveryFailing).toBe(true);

  const inside = ["--target", String(gateway.process.child.pid), "--user", "--mount", "--preserve-credentials"];
  execFileSync("nsenter", [...inside, "mount", "-t", "tmpfs", "-o", "remount,size=32m", "tmpfs", home]);
  expect((await send(stored)).status).toBe(200);
  await expect
    .poll(() => gateway.webhook.alerts.map(({ session }) => Number(session.sessionId)).sort((a, b) => a - b))
    .toEqual(Array.from({ length: stored + 1 }, (_, index) => index));
  await expect.poll(() => latest.get(TOPICS.summary).deliveryFailing).toBe(false);
  expect((await gateway.call("/healthz")).status).toBe(200);
});
