import { expect, test } from "vitest";
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { daysAgo, gatewayAfter } from "../../../test/support/past.ts";
import { accessibilityFaults, newPage, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

const button = (page, name) => page.getByRole("button", { name });
const texts = (page, selector) => () => page.locator(selector).allTextContents();
const count = (page, selector) => () => page.locator(selector).count();

async function open(gateway, view, options = {}) {
  const page = await openBoard(gateway, options);
  await page.goto(`${gateway.url}/#/${view}`);
  return page;
}

test("Send again is not for a read-only browser, takes a double tap, clears the list, and leaves a repeat silent", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => 404;
  const backup = { sessionId: "backup", task: "Back up", status: "completed" };
  await gateway.report(backup);
  const list = await open(gateway, "history/events?type=alert.given_up");
  await expect.poll(texts(list, ".event .name")).toEqual(["Back up"]);

  const [page, other] = await Promise.all([1, 2].map(() => open(gateway, "session?key=MB16:unknown:backup")));
  await button(other, "Send again").waitFor();
  const wall = await newPage();
  const made = await cli(["token", "add", "wall", "--viewer", "--read-only", "--history", "--json"], {
    env: gateway.env,
  });
  await wall.context().addCookies([{ name: "agentbeacon", value: JSON.parse(made.stdout).token, url: gateway.url }]);
  await wall.goto(page.url());
  await wall.locator(".notes").getByText("404").waitFor();
  expect(await button(wall, "Send again").count()).toBe(0);
  // Neither page learns of the delivery before it is tapped again.
  let resolve = null;
  const tapped = new Promise((done) => {
    resolve = done;
  });
  await other.route("**/events?*", (route) => tapped.then(() => route.continue()));
  gateway.webhook.answer = () => 204;
  await button(page, "Send again").waitFor();
  const { x, y } = await button(page, "Send again").boundingBox();
  await page.route("**/events?*", (route) => tapped.then(() => route.continue()));
  await page.mouse.click(x + 9, y + 9);
  await expect.poll(() => gateway.webhook.alerts).toHaveLength(1);
  await page.mouse.click(x + 9, y + 9);
  await button(other, "Send again").click();
  resolve();
  for (const each of [page, other]) {
    await each.getByText("Alert delivered").waitFor();
    expect(await each.locator(".toast").allTextContents()).not.toContainEqual(expect.stringMatching(/./));
  }
  await list.getByText("Nothing in history matches").waitFor();

  await gateway.report(backup);
  expect((await gateway.history()).at(-1).action).toBe("repeated");
});

test("Send again is not offered for what has been dealt with, and says when it is old news", async () => {
  const gateway = await gatewayAfter(daysAgo(2), async (world) => {
    world.webhook = () => ({ outcome: "refused", why: "it answered HTTP 404" });
    await world.report({ status: "completed", message: "First part done" });
    await world.report({ status: "working" });
    // A question is given up when it is answered during an attempt that is then refused.
    world.webhook = async () => {
      await world.engine.report("MB16", { status: "working" });
      return { outcome: "refused", why: "it answered HTTP 404" };
    };
    await world.report({ status: "needs_attention", message: "Ship it?" });
    await world.advance("2m");
  });
  const page = await open(gateway, "session?key=MB16:unknown:default");
  const [question, result] = ["Ship it?", "First part done"].map((hasText) => page.locator(".episode", { hasText }));
  await question.getByText("It has been answered or acknowledged since").waitFor();
  expect(await button(question, "Send again").count()).toBe(0);
  await result.getByText("This is old news").waitFor();
  expect(await button(result, "Send again").count()).toBe(1);
});

test("a search finds words apart, whatever their accents and quotes, and shows each hit in a long message", async () => {
  const gateway = await startGateway();
  const filler = "Then it went on with other things. ".repeat(12);
  await gateway.report({ status: "working", message: `${filler}The Café didn’t open. ${filler}See <b>Zürich</b>.` });
  await gateway.report({ status: "working", message: "Only the café" });
  const page = await open(gateway, "history/events", { viewport: PHONE });
  await page.getByRole("searchbox").fill("zurich didn't CAFE");
  await expect.poll(texts(page, ".event mark")).toEqual(["Café", "didn’t", "Zürich"]);
  const text = page.locator(".event .text");
  expect(await text.innerText()).toContain("The Café didn’t open.");
  expect((await text.textContent()).length).toBeLessThan(250);
  expect(await text.evaluate((span) => span.scrollHeight - span.clientHeight)).toBeLessThan(2);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("the board's filter is as blind to accents and quotes as the search is", async () => {
  const gateway = await startGateway();
  for (let n = 0; n < 12; n++) await gateway.report({ sessionId: `${n}`, status: "working" });
  await gateway.report({ status: "working", task: "Café", message: "It didn’t open." });
  const page = await openBoard(gateway);
  await page.getByRole("searchbox").fill("didn't cafe");
  await expect.poll(texts(page, ".session h3"), { timeout: 20_000 }).toEqual(["Café"]);
});

test("Events follows what happens, keeps its list when older events fail to load, and Back finds the place", async () => {
  const gateway = await gatewayAfter(daysAgo(1), async (world) => {
    for (let n = 0; n < 250; n++) await world.report({ status: "working", message: `Step ${n}.` });
  });
  const page = await open(gateway, "history/events?q=step", { viewport: PHONE });
  await expect.poll(count(page, ".event")).toBe(100);

  const isOlder = (url) => Number(url.searchParams.get("before") ?? Infinity) < 200;
  await page.route(isOlder, (route) => route.abort());
  await button(page, "Show older").click();
  await page.getByText("Could not load this").waitFor();
  expect(await count(page, ".event")()).toBe(100);
  await page.unroute(isOlder);
  await expect.poll(count(page, ".event")).toBe(200);

  await gateway.report({ sessionId: "new", status: "working", message: "A new step" });
  await page.getByText("A new step").waitFor();
  expect(await count(page, ".event")()).toBe(201);

  const row = page.locator(".event", { hasText: "Step 70." });
  await row.evaluate(async (link) => {
    link.scrollIntoView({ block: "center" });
    await new Promise((drawn) => requestAnimationFrame(drawn));
  });
  const top = async () => Math.round((await row.boundingBox()).y);
  const before = await top();
  await row.click();
  await page.locator(".timeline").waitFor();
  await page.goBack();
  await expect.poll(top).toBe(before);
  expect(await count(page, ".event")()).toBe(201);
});

test("a session's page shows its folder, and copies the command that resumes it", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "failed", task: "Fix checkout" });
  const page = await openBoard(gateway, { viewport: PHONE, permissions: ["clipboard-read"] });
  const folder = "~/work/my  <b>shop</b>";
  const resume = `cd ~/'work/my  <b>shop</b>' && claude --resume ${crypto.randomUUID()}`;
  await page.route("**/history/session?*", async (route) => {
    const record = await (await route.fetch()).json();
    await route.fulfill({ json: { ...record, session: { ...record.session, folder, resume } } });
  });
  await page.getByRole("link", { name: "Fix checkout" }).click();
  await expect.poll(texts(page, ".whereabouts code")).toEqual([folder, resume]);
  await button(page, "Copy").click();
  await button(page, "Copied").waitFor();
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(resume);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.unrouteAll({ behavior: "wait" });
});
