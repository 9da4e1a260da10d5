import { expect, test } from "vitest";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { accessibilityFaults, newPage, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

test("an alert's link opens its session, its Acknowledge page needs a press and no login, and a mute shows", async () => {
  const gateway = await startGateway({ PUBLIC_URL: `http://127.0.0.1:${await freePort()}` });
  const here = (address) => address.replace(gateway.env.AGENTBEACON_PUBLIC_URL, gateway.url);
  await gateway.report({ status: "working", task: "Other work" });
  await gateway.report({
    status: "needs_attention",
    sessionId: "50% & more",
    task: "Fix checkout",
    message: "Ship it?",
  });
  await expect.poll(() => gateway.webhook.alerts).toHaveLength(1);
  const [{ link, actions }] = gateway.webhook.alerts;
  const page = await openBoard(gateway, { viewport: PHONE });
  await page.goto(here(link));
  await page.getByRole("heading", { name: "Fix checkout", level: 1 }).waitFor();

  const stranger = await newPage({ viewport: PHONE });
  await stranger.goto(here(actions[0].page));
  await stranger.getByRole("button", { name: "Acknowledge" }).waitFor();
  expect(await accessibilityFaults(stranger)).toEqual([]);
  expect((await gateway.sessions())[0].acknowledged).toBe(false);
  await stranger.route("**/actions/*", (route) => route.abort(), { times: 1 });
  for (const outcome of [/^The gateway did not answer/, /^Acknowledged\.$/]) {
    await stranger.getByRole("button", { name: "Acknowledge" }).click();
    await stranger.getByText(outcome).waitFor();
  }
  await stranger.reload();
  await stranger.getByText("This has already been acknowledged.").waitFor();
  expect(await stranger.getByRole("button").count()).toBe(0);

  await gateway.call("/api/v1/mute", { body: { all: true } });
  await page.goto(`${gateway.url}/#/`);
  await page.getByText("All alerts are muted until").waitFor();
  await expect.poll(() => page.locator(".session", { hasText: "muted until" }).count()).toBe(2);
  expect(await accessibilityFaults(page)).toEqual([]);
  await gateway.call("/api/v1/unmute", { body: { all: true } });
  await expect.poll(() => page.getByText("muted until").count()).toBe(0);
});
