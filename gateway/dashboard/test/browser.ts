import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const PHONE = { width: 390, height: 844 };

let browser = null;

/** One Chromium for the file that calls this: the one on PATH. */
export function useChromium() {
  beforeAll(async () => {
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(() => browser?.close());
}

/** A page in a browser profile of its own. The test fails on a script's error or a breach of the page's policy. */
export async function newPage(options = {}) {
  const context = await browser.newContext({ locale: "en-GB", ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function loginLink(gateway, body = {}) {
  return `${gateway.url}/#/login/${(await gateway.call("/api/v1/login-links", { body })).body.code}`;
}

/** A page that is logged in, and shows the board. */
export async function openBoard(gateway, { link = {}, before = async (_page) => {}, ...options } = {}) {
  const page = await newPage(options);
  await before(page);
  const code = (await loginLink(gateway, link)).split("/").at(-1);
  await page.request.post(`${gateway.url}/api/v1/login`, { data: { code } });
  await page.goto(gateway.url);
  await page.getByText("Live", { exact: true }).waitFor();
  return page;
}

/** What axe finds, of any severity, and whether the page is wider than its window. */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  const overflows = await page.evaluate("document.documentElement.scrollWidth > innerWidth");
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
  return overflows ? [...faults, "the page scrolls sideways"] : faults;
}
