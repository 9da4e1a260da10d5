import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { startWebhook } from "../../../test/support/webhook.ts";
import { prefixed } from "../../../test/support/world.ts";
import { createLog } from "../../src/log.ts";
import { heartbeatProvider } from "../../src/providers/heartbeat/index.ts";
import { down, up, worldWith } from "../engine/outbox/webhooks.ts";

test("a heartbeat goes at the start and each minute, but not while alerts fail or nothing can be stored", async () => {
  const monitor = await startWebhook();
  const world = worldWith(up);
  // A request takes real time, so only its start is taken from the test's clock, and its limit never fires.
  const sentAt = [];
  const time = {
    ...world.time,
    after() {
      sentAt.push(world.time.monotonic() / 1000);
      return () => {};
    },
  };
  const env = prefixed({ HEARTBEAT_URL: monitor.url });
  await heartbeatProvider({ env, feed: world.engine, time, log: createLog(), listening: Promise.resolve() }).start();
  await world.advance("130s");
  expect(sentAt).toEqual([0, 60, 120]);

  world.webhook = down;
  await world.report({ status: "failed" });
  await world.advance("10m");
  expect(sentAt).toHaveLength(3);
  world.webhook = up;
  await world.advance("1m");
  expect(sentAt).toHaveLength(4);

  world.engine.storageFault = new Error("The disk is full.");
  await world.advance("10m");
  await expect.poll(() => monitor.requests.map(({ method }) => method)).toEqual(Array(4).fill("GET"));
  expect(sentAt).toHaveLength(4);
});

test("a monitor that refuses shows in the health and the log without its secret, and a gateway that cannot listen sends none", async () => {
  const monitor = await startWebhook();
  monitor.answer = () => 404;
  const gateway = await startGateway({ HEARTBEAT_URL: `${monitor.url}/secret-of-the-check?status=up` });
  const health = async () => (await gateway.call("/api/v1/health")).body.providers.at(-1);
  await expect
    .poll(health)
    .toMatchObject({ name: "heartbeat", state: "failing", detail: expect.stringContaining("404") });
  const said = JSON.stringify([await health(), await gateway.stop()]);
  expect(said).toContain("heartbeat: it answered HTTP 404");
  expect(said).not.toContain("secret-of-the-check");

  const squatter = createServer().listen(gateway.httpPort, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  expect(await cli(["serve"], { env: gateway.env })).toMatchObject({ code: 1 });
  expect(monitor.requests.map(({ url }) => url)).toEqual(["/alerts/secret-of-the-check?status=up"]);
});
