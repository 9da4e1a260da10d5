import { expect } from "vitest";
import { newPage } from "../../../gateway/dashboard/test/browser.ts";

/** Logs Chromium in by a link from `agentbeacon open`, and waits for a session with this text on the live board. */
export async function expectDashboard(link: string, text: string): Promise<void> {
  const page = await newPage();
  const missing: string[] = [];
  page.on("response", (response) => response.status() === 404 && missing.push(response.url()));
  await page.goto(link);
  await page.getByRole("button", { name: "Log in" }).click();
  await page.getByText("Live", { exact: true }).waitFor();
  await page.locator(".session", { hasText: text }).waitFor();

  // A browser without a window does not ask for the icons.
  const parts = (await (await fetch(link)).text()).match(/(?<=(?:src|href)=")[^"]+/g);
  for (const part of parts) if (!(await fetch(new URL(part, link))).ok) missing.push(part);
  expect(missing).toEqual([]);
  // Its event stream would otherwise stay open, and go on reconnecting after the gateway stops.
  await page.close();
}
