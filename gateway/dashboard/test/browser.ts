import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { cli } from "../../../test/support/cli.ts";

export const PHONE = { width: 390, height: 844 };

let browser = null;

/** The Chromium on PATH. */
export function launchChromium() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** One Chromium for the file that calls this. */
export function useChromium() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** A page in a browser profile of its own. The test fails on a script's error or a breach of the page's policy. */
export async function newPage(options = {}, inBrowser = browser) {
  const context = await inBrowser.newContext({ locale: "en-GB", ...options });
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

/** A phone that is logged in by `agentbeacon open --answer`, and shows the board. */
export async function openToAnswer(gateway, flags = [], inBrowser = browser) {
  const { stdout } = await cli(["open", "--answer", "--json", "--name", "thumb", ...flags], { env: gateway.env });
  const page = await newPage({ viewport: PHONE, hasTouch: true }, inBrowser);
  await page.goto(`${gateway.url}/${new URL(JSON.parse(stdout).url).hash}`);
  await page.getByRole("button", { name: "Log in this browser" }).tap();
  await page.getByText("Live", { exact: true }).waitFor();
  return page;
}

/** Taps a guarded button. The guard ignores a tap just after the button has moved, so this taps until one counts. */
export async function tapToAnswer(page, within, name) {
  let sent = false;
  const watch = (request) => {
    sent ||= request.method() === "POST";
  };
  page.on("request", watch);
  while (!sent) {
    await within.getByRole("button", { name, exact: true }).tap();
    // One round trip through the page, by which a request that the tap made has been seen.
    await page.evaluate("fetch('healthz').then(({ ok }) => ok)");
  }
  page.off("request", watch);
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
