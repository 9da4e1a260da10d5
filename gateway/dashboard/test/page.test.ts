import { gzipSync } from "node:zlib";
import { COLOURS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { playPast } from "../../../tools/demo/past.ts";
import { accessibilityFaults, loginLink, newPage, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

const titles = (page) => () => page.locator(".session h3").allTextContents();
const see = (page, text) => page.getByText(text).first().waitFor();
const button = (page, name) => page.getByRole("button", { name });
const icon = (page) => page.locator("link[rel=icon]").getAttribute("href");

test("a link logs one browser in, a previewer does not spend it, and revoking logs it out", async () => {
  const gateway = await startGateway();
  const { url } = JSON.parse((await gateway.cli(["open", "--json", "--name", "tablet"])).stdout);
  const previewer = await newPage();
  await previewer.goto(url);
  await button(previewer, "Log in").waitFor();
  expect(await accessibilityFaults(previewer)).toEqual([]);

  const page = await newPage();
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  await button(page, "Log in").click();
  await see(page, "agentbeacon token add laptop");
  expect(await accessibilityFaults(page)).toEqual([]);
  const [cookie] = await page.context().cookies();
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Strict" });
  expect(page.url()).toBe(`${gateway.url}/#/`);
  expect(requests.filter((to) => !to.startsWith(gateway.url) || to.includes(cookie.value))).toEqual([]);

  await button(previewer, "Log in").click();
  await see(previewer, "This link has been used");

  await gateway.cli(["token", "revoke", "tablet"], { env: gateway.env });
  await see(page, "To log in, run this");
});

test("the board is live, most urgent first, counts in the tab, and is acknowledged by keyboard", async () => {
  const gateway = await startGateway();
  const page = await openBoard(gateway);
  const plainIcon = await icon(page);
  await gateway.report({
    sessionId: "a",
    task: "Deploy",
    status: "waiting",
    wait: { deadline: "20m", next: "Smoke test" },
  });
  await gateway.report({ sessionId: "b", task: "Lint", status: "failed" });
  await gateway.report({ sessionId: "c", task: "Migrate", status: "needs_attention" });
  await expect.poll(titles(page)).toEqual(["Migrate", "Lint", "Deploy"]);
  await expect.poll(() => page.title()).toBe("(2) Migrate · AgentBeacon");
  expect(await icon(page)).toMatch(/^data:image\/png/);
  expect(await icon(page)).not.toBe(plainIcon);
  const countdown = () => page.locator(".wait").textContent();
  await expect.poll(countdown).toMatch(/^1\dm \d+s leftNext: Smoke test$/);
  await expect.poll(countdown).not.toBe(await countdown());

  const focused = () => page.evaluate("document.activeElement.ariaLabel");
  for (let presses = 0; presses < 12 && (await focused()) !== "Acknowledge Migrate"; presses++) {
    await page.keyboard.press("Tab");
  }
  await button(page, "Acknowledge Migrate").click({ trial: true });
  await page.keyboard.press("Enter");
  await expect.poll(titles(page)).toEqual(["Lint", "Deploy", "Migrate"]);
  await expect.poll(focused).toBe("Acknowledge Lint");
  await button(page, "Acknowledge Lint").click({ trial: true });
  await page.keyboard.press("Space");
  await expect.poll(() => page.title()).toBe("AgentBeacon");
  await page.reload();
  await expect.poll(async () => (await gateway.sessions()).map((s) => s.acknowledged)).toEqual([false, true, true]);
});

test("it says when the gateway is gone or has gone silent, and catches up when it is back", async () => {
  const gateway = await startGateway();
  await gateway.report({ task: "Before", status: "failed" });
  const page = await openBoard(gateway, { before: (fresh) => fresh.clock.install() });
  await gateway.stop("SIGKILL");
  await see(page, "Cut off from the gateway");
  await expect.poll(() => page.title()).toBe("Cut off · AgentBeacon");
  await button(page, "Acknowledge Before").click();
  await page.clock.fastForward(5000);
  await see(page, "Not acknowledged. The gateway did not answer");

  await gateway.start();
  await gateway.report({ sessionId: "new", task: "Meanwhile", status: "needs_attention" });
  await expect.poll(titles(page)).toEqual(["Meanwhile", "Before"]);
  expect(await page.getByText("Cut off").count()).toBe(0);

  // The connection stays open and says nothing, as when a tunnel drops it.
  gateway.process.child.kill("SIGSTOP");
  await page.clock.fastForward(50_000);
  await see(page, "Cut off from the gateway");
  gateway.process.child.kill("SIGCONT");
  await expect.poll(() => page.title()).toBe("(2) Meanwhile · AgentBeacon");
});

test("markup from an agent stays text in every view, and the policy would stop it if it did not", async () => {
  const gateway = await startGateway();
  const markup = '<img src=x onerror="window.ran=1"><b id=bold>`x`</b>';
  const names = { agent: "<i>a</i>", sessionId: "a/b?c#d&e %", project: markup, task: markup };
  await gateway.report({ ...names, status: "needs_attention", message: markup });
  const page = await openBoard(gateway);
  await page.locator(".session a").click();
  await page.locator(".timeline").getByText(markup).waitFor();
  for (const view of ["board", "history/day", "history/waiting", "history/events", "glance"]) {
    await page.goto(`${gateway.url}/#/${view}`);
    await page.locator(".session, .lane, .projects, .event, .glance").getByText(markup).first().waitFor();
    expect(await page.evaluate("[window.ran, document.querySelector('#bold, img[src=x]')]")).toEqual([undefined, null]);
  }
  await button(page, "Acknowledge").click();
  await see(page, "Nothing needs you");

  const { headers } = await gateway.call("/", { token: null });
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';.*trusted-types 'none'/,
  );
});

test("a timeline says why an alert was refused, and sends it again", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => 404;
  const page = await openBoard(gateway);
  await gateway.report({ task: "Rotate keys", status: "failed" });
  await page.getByRole("link", { name: "See why" }).click();
  await see(page, "1 part failing");
  await page.goBack();
  await page.getByRole("link", { name: "Rotate keys" }).click();
  await see(page, /Alert refused.*404/);

  gateway.webhook.answer = () => 204;
  await button(page, "Send again").click();
  await see(page, "Alert delivered");
  expect(gateway.webhook.alerts).toHaveLength(1);
  expect(await button(page, "Send again").count()).toBe(0);
});

test("a display without history gets the board and the glance, in the colour of the most urgent status", async () => {
  const gateway = await startGateway();
  const page = await openBoard(gateway, { link: { history: false } });
  expect(await page.getByRole("navigation").getByRole("link").allTextContents()).toEqual(["Board", "Glance"]);
  await page.getByRole("link", { name: "Glance" }).click();
  const colour = () => page.locator(".glance").evaluate((main) => getComputedStyle(main).backgroundColor);
  const rgb = (type) => `rgb(${[...Buffer.from(COLOURS[type].slice(1), "hex")].join(", ")})`;
  for (const status of ["working", "failed", "needs_attention"]) {
    await gateway.report({ sessionId: status, status });
    await expect.poll(colour).toBe(rgb(status));
  }
  await gateway.stop();
  await see(page, "No word from the gateway");
  expect(await colour()).not.toBe(rgb("needs_attention"));
  await page.keyboard.press("Escape");
  await see(page, "1 agent needs you");
});

async function gatewayWithPast() {
  const home = scratchFolder();
  await playPast(home, Date.now(), 2);
  return startGateway({}, { home });
}

test("history is searched, filtered and paged, and a view can be bookmarked", async () => {
  const gateway = await gatewayWithPast();
  const page = await openBoard(gateway);
  await page.goto(`${gateway.url}/#/history/events`);
  await button(page, "Show older").click();
  await expect.poll(() => page.locator(".event").count()).toBeGreaterThan(100);

  await page.getByRole("searchbox").fill("dead LINKS");
  await page.getByLabel("Kind").selectOption("Alerts given up");
  const rows = () => page.locator(".event").allTextContents();
  await expect.poll(() => page.url()).toContain("q=dead");
  await page.reload();
  await expect.poll(rows).toEqual([expect.stringMatching(/Alert given up.*dead links.*docs/)]);
  await page.getByLabel("Project").selectOption("shop");
  await see(page, "Nothing in history matches");
});

/** Its clock is near noon, so the demo's day is all today. */
function zoneAtNoon() {
  const hoursEast = 12 - new Date().getUTCHours();
  return `Etc/GMT${hoursEast > 0 ? "-" : "+"}${Math.abs(hoursEast)}`;
}

test("axe finds nothing in any view: light on a desktop, dark on a phone", async () => {
  const gateway = await gatewayWithPast();
  const views = {
    board: ".wait",
    "history/day": ".lane",
    "history/waiting": ".projects",
    "history/events?project=infra": ".event",
    "session?key=studio:codex:demo-0-5": ".notes",
    health: ".part",
    glance: ".lit",
  };
  const page = await openBoard(gateway, { timezoneId: zoneAtNoon() });
  for (const look of [{ colorScheme: "light" }, { colorScheme: "dark", size: PHONE }]) {
    await page.emulateMedia({ colorScheme: look.colorScheme });
    if (look.size) await page.setViewportSize(look.size);
    for (const [view, sign] of Object.entries(views)) {
      await page.goto(`${gateway.url}/#/${view}`);
      await page.locator(sign).first().waitFor();
      expect(await accessibilityFaults(page), `${view}, ${look.colorScheme}`).toEqual([]);
    }
  }
}, 180_000);

test("all that the page loads is under 60 KB gzipped", async () => {
  const gateway = await startGateway();
  const html = await (await fetch(await loginLink(gateway))).text();
  let bytes = gzipSync(html).length;
  for (const [, name] of html.matchAll(/(?:href|src)="(.+?)"/g)) {
    const response = await fetch(`${gateway.url}/${name}`);
    expect(response.status).toBe(200);
    if (name.startsWith("app.")) expect(response.headers.get("content-encoding")).toBe("gzip");
    bytes += gzipSync(await response.arrayBuffer()).length;
  }
  expect(bytes).toBeGreaterThan(10_000);
  expect(bytes).toBeLessThan(60_000);
});
