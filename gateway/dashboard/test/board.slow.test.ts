import { expect, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { accessibilityFaults, loginLink, newPage, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

const TABLET = { width: 768, height: 1024 };
const COMMAND = Array.from({ length: 17 }, (_, n) => `  rsync -a build/part-${n}/ deploy@web:/srv/shop/ \\`)
  .join("\n")
  .trim();

const see = (page, text) => page.getByText(text).first().waitFor();
const button = (page, name) => page.getByRole("button", { name });
const heading = (page) => () => page.locator("h1").textContent();
const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);
/** Whether some of the element's text is out of its own box, or that of an element around it. */
const isCut = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = (element.closest(".middle") ?? element).getBoundingClientRect();
    const range = document.createRange();
    range.selectNodeContents(element);
    const text = range.getBoundingClientRect();
    return text.top < top - 2 || text.bottom > bottom + 2 || text.right > innerWidth;
  });

test("a browser without history reads all of a question and of a result, and can log out", async () => {
  const gateway = await startGateway();
  await gateway.report({ sessionId: "a", task: "Ask", status: "needs_attention", message: COMMAND });
  await gateway.report({ sessionId: "b", task: "Long", status: "completed", message: COMMAND });
  await gateway.report({ sessionId: "c", task: "Short", status: "completed", message: "Done." });
  const page = await openBoard(gateway, { viewport: PHONE, link: { history: false, name: "tablet" } });
  const [question, result] = await page.locator(".message").all();
  expect(await question.innerText()).toBe(COMMAND);
  expect([await isCut(question), await isCut(result)]).toEqual([false, true]);
  await button(page, "Show all").click();
  expect(await isCut(result)).toBe(false);
  expect(await accessibilityFaults(page)).toEqual([]);

  await button(page, "Log out").click();
  await see(page, "To log in, run this");
  expect((await gateway.cli(["token", "list"], { env: gateway.env })).stdout).not.toContain("tablet");
});

test("Glance shows the project and all of a long text on any screen, and scrolls what cannot fit", async () => {
  const gateway = await startGateway();
  const task = "Move the checkout to the new payment provider, and keep the old one as a fallback until March";
  await gateway.report({ task, project: "shop", status: "needs_attention", message: COMMAND });
  const page = await openBoard(gateway);
  await page.getByRole("link", { name: "Glance" }).click();
  await page.locator(".glance .message").waitFor();
  const cut = async () => Promise.all((await page.locator(".middle > *").all()).map(isCut));
  for (const size of [TABLET, { width: 1024, height: 768 }, { width: 1920, height: 1080 }]) {
    await page.setViewportSize(size);
    await expect.poll(cut, { message: JSON.stringify(size) }).toEqual([false, false, false, false]);
  }
  expect(await page.locator(".message").innerText()).toBe(COMMAND);

  await page.setViewportSize(PHONE);
  await expect.poll(cut).toEqual([false, false, false, true]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.locator(".middle").press("End");
  const below = () => page.locator(".middle").evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);
  await expect.poll(below).toBeLessThan(1);
});

test("cut off, neither Board, Health nor Glance looks like peace", async () => {
  const gateway = await startGateway();
  const empty = await openBoard(gateway);
  const page = await openBoard(gateway, { viewport: TABLET });
  await gateway.stop();
  await expect.poll(heading(empty)).toBe("Not known whether anything needs you");
  await gateway.start();
  await gateway.report({ status: "working" });
  await expect.poll(heading(empty)).toBe("Nothing needs you");
  await page.getByRole("link", { name: "Health" }).click();
  await expect.poll(heading(page)).toBe("Nothing is failing");
  const ticks = () => page.locator(".part[data-type=completed]").count();
  expect(await ticks()).toBeGreaterThan(0);

  await gateway.stop("SIGKILL");
  await expect.poll(heading(empty)).toBe("Not known whether anything needs you");
  await expect.poll(heading(page)).toBe("Not known whether anything is failing");
  expect(await ticks()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole("link", { name: "Glance" }).click();
  await expect.poll(heading(page)).toBe("Cut off");
  expect(await style(page.locator(".glance"), "backgroundImage")).toContain("repeating-linear-gradient");
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("a page that loses its network says so at once", async () => {
  const page = await openBoard(await startGateway());
  await page.context().setOffline(true);
  await see(page, "Cut off from the gateway");
});

test("Health says that there is no webhook, and that a machine is revoked", async () => {
  const gateway = await startGateway({ WEBHOOK_URL: "" });
  const admin = (...args) => gateway.cli(["token", ...args], { env: gateway.env });
  const { token } = JSON.parse((await admin("add", "old-laptop", "--json")).stdout);
  await gateway.call("/events", { token, body: { status: "completed" } });
  await gateway.report({ status: "working" });
  const page = await openBoard(gateway);
  await page.getByRole("link", { name: "Health" }).click();
  await expect.poll(heading(page)).toBe("Alerts have nowhere to go");
  const mark = (name) => page.locator(".part", { hasText: name }).getAttribute("data-type");
  expect(await mark("old-laptop")).toBe("completed");

  await admin("revoke", "old-laptop");
  await page.reload();
  await page.locator(".part", { hasText: "old-laptop" }).getByText("Revoked").waitFor();
  expect([await mark("old-laptop"), await mark("MB16")]).toEqual(["stale", "completed"]);
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.getByRole("link", { name: "Alerts given up" }).click();
  await expect.poll(() => page.getByLabel("Kind").locator(":checked").textContent()).toBe("Alerts given up");
});

test("Glance's delivery warning is as large as a session's title", async () => {
  const gateway = await startGateway();
  gateway.webhook.answer = () => 404;
  await gateway.report({ task: "Rotate keys", status: "failed" });
  const page = await openBoard(gateway, { viewport: TABLET });
  await page.getByRole("link", { name: "Glance" }).click();
  const size = async (text) => Number.parseFloat(await style(page.locator(".glance").getByText(text), "fontSize"));
  expect(await size("Alerts are not arriving")).toBeGreaterThanOrEqual(await size("Rotate keys"));
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("a spent link offers no button, whether it was spent before it was opened or after", async () => {
  const gateway = await startGateway();
  const link = await loginLink(gateway);
  const page = await newPage();
  await page.goto(link);
  await button(page, "Log in").waitFor();
  await gateway.call("/api/v1/login", { body: { code: link.split("/").at(-1) }, token: null });
  for (const act of [() => button(page, "Log in").click(), () => page.reload()]) {
    await act();
    await see(page, "This link has been used");
    await see(page, "To log in, run this");
    expect(await page.getByRole("button").count()).toBe(0);
  }
});

test("Board, Glance and the tab lead with the title, and show the branch, a limit's reset and a mute", async () => {
  const gateway = await startGateway();
  const at = Date.now();
  const about = { at, agent: "codex", sessionId: "s", project: "shop", branch: "fix-cart", givenTitle: "Checkout" };
  const observations = [
    { ...about, seq: 0, kind: "prompt", task: "now run the tests" },
    { ...about, seq: 1, kind: "turn_failed", limit: { resetsAt: at + 3_600_000 } },
  ];
  await gateway.call("/api/v1/observations", { body: { v: 1, spool: "spool", sentAt: at, observations } });
  await gateway.report({ agent: "backup", project: "photos", status: "working" });
  await gateway.call("/api/v1/mute", { body: { key: (await gateway.sessions())[0].key } });
  const page = await openBoard(gateway);
  expect(await page.locator(".session h3").allTextContents()).toEqual(["Checkout", "backup"]);
  await expect.poll(() => page.title()).toBe("(1) Checkout · fix-cart · AgentBeacon");
  const where = () => page.locator(".where").first().textContent();
  const remarks = "usage limit resets at .*\\d\\d:\\d\\d · muted until .*\\d\\d:\\d\\d";
  expect(await where()).toMatch(new RegExp(`^shop · fix-cart · codex on MB16 · ${remarks}$`));

  await page.getByRole("link", { name: "Glance" }).click();
  expect(await page.locator(".glance .title").textContent()).toBe("Checkout");
  expect(await where()).toMatch(new RegExp(`^shop · fix-cart · codex on MB16 · \\d+[sm] · ${remarks}$`));
});
