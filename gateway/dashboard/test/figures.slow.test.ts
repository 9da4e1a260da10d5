import { expect, test } from "vitest";
import { iso } from "#rules";
import { DAY, daysAgo, gatewayAfter, HOUR, MINUTE } from "../../../test/support/past.ts";
import { accessibilityFaults, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

const SESSION = "session?key=MB16:claude-code:s1";
const PROMPT = { kind: "prompt", task: "Fix checkout", project: "shop", attended: true };
const dayAt = (time) => `history/day?day=${iso(time).slice(0, 10)}`;
const dateOf = (time) =>
  new Date(time).toLocaleDateString("en-GB", { month: "short", day: "numeric", timeZone: "UTC" });

/** `read` opens a view, and gives the texts of what a selector finds there. */
async function browse(gateway, options = {}) {
  const page = await openBoard(gateway, { timezoneId: "UTC", ...options });
  async function read(view, selector) {
    await page.goto(`${gateway.url}/#/${view}`);
    await page.reload();
    await page.locator(selector).first().waitFor();
    return page.locator(selector).allTextContents();
  }
  return { page, read };
}

test("a timeline adds up all of a long session, as Day does", async () => {
  const start = daysAgo(2, 9);
  const gateway = await gatewayAfter(start, async (world) => {
    await world.observe(PROMPT);
    for (const length of ["45m", ...Array(100).fill("3s")]) {
      await world.observe({ kind: "blocked", reason: "permission" });
      await world.advance(length);
      await world.observe({ kind: "unblocked" });
      await world.advance("6s");
    }
    await world.observe([{ kind: "turn_ended" }, { kind: "ended" }]);
  });
  const { page, read } = await browse(gateway);
  expect(await read(SESSION, ".overview li")).toEqual(["needs you 50m", "working 10m"]);
  expect(await page.getByRole("button", { name: "Show earlier" }).count()).toBe(1);
  expect(await read(dayAt(start), ".account")).toEqual([expect.stringContaining("needs you 50m, working 10m")]);
});

test("after a machine was offline, no time is counted twice, and each day has one heading", async () => {
  const start = daysAgo(4, 22);
  const gateway = await gatewayAfter(start, async (world) => {
    await world.observe(PROMPT);
    world.asleep.add("MB16");
    await world.advance("3h");
    await world.observe([
      { kind: "blocked", reason: "permission", at: start + 10 * MINUTE },
      { kind: "unblocked", at: start + 30 * MINUTE },
      { kind: "turn_ended", at: start + 50 * MINUTE },
      { kind: "ended", at: start + HOUR },
    ]);
  });
  const { read } = await browse(gateway);
  expect(await read(SESSION, ".episode h3")).toEqual([
    "Completed for 10m",
    "Working for 20m",
    "Needs you · permission for 20m",
    "Stale for 8m",
    "Working for 1m",
  ]);
  const headings = await read("history/events", "section h2");
  expect(headings).toEqual([start + DAY, start].map((time) => expect.stringContaining(dateOf(time).split(" ")[0])));
});

test("Day shows a failure on its own day only, by its names then, in words and by its shape", async () => {
  const start = daysAgo(4, 14);
  const gateway = await gatewayAfter(start, async (world, skip) => {
    await world.observe(PROMPT);
    await world.advance("10m");
    await world.observe({ kind: "turn_failed", message: "No luck" });
    await skip(2 * DAY);
    await world.observe({ ...PROMPT, task: "Write a post", project: "blog", givenTitle: "The blog" });
    await world.advance("5m");
    await world.observe({ kind: "turn_ended" });
    await world.observe({ kind: "prompt", task: "Shorter, please" });
    await world.observe({ kind: "turn_ended" });
  });
  // Midnight UTC, where spans are cut, falls in this zone's evening.
  const { page, read } = await browse(gateway, { timezoneId: "Etc/GMT+5", viewport: PHONE, hasTouch: true });
  const signs = () => page.locator(".lane .strip path").evaluateAll((all) => all.map((path) => path.getAttribute("d")));
  expect(await read(dayAt(start), ".lane")).toEqual([
    "Fix checkoutshop · claude-code on MB16Failed at 09:10 · working 10m",
  ]);
  const failed = await signs();
  expect(failed).toHaveLength(1);
  expect(await accessibilityFaults(page)).toEqual([]);

  expect(await read(dayAt(start + DAY), ".blank")).toEqual(["No agent ran on this day"]);
  expect(await read(dayAt(start + 2 * DAY), ".lane")).toEqual([
    "The blogblog · claude-code on MB16Completed at 09:15 · working 5m",
  ]);
  expect(await signs()).not.toContain(failed[0]);
  expect([...new Set(await read("history/events", ".event .name"))]).toEqual(["The blog", "Fix checkout"]);
});

test("a question that is acknowledged at night and answered in the morning counts as eight hours", async () => {
  const gateway = await gatewayAfter(daysAgo(3, 23), async (world, skip) => {
    await world.observe([PROMPT, { kind: "turn_ended", message: "Shall I run the migration?" }]);
    await world.advance("5m");
    await world.ack({ all: true });
    await world.advance("25m");
    await skip(7.5 * HOUR);
    await world.observe([PROMPT, { kind: "turn_ended" }, { kind: "ended" }]);
  });
  const { read } = await browse(gateway);
  expect(await read("history/waiting", ".projects tbody td")).toEqual(["", "8h", "1", "8h"]);
  expect(await read(SESSION, ".overview li")).toEqual(["needs you 8h"]);
  expect(await read(SESSION, ".episode h3")).toContain("Needs you · question for 8h");
});

test("a timeline's notes have their dates", async () => {
  const start = daysAgo(5, 15);
  const gateway = await gatewayAfter(start, async (world, skip) => {
    world.webhook = () => ({ outcome: "refused", why: "it answered HTTP 404" });
    await world.report({ agent: "claude-code", sessionId: "s1", status: "completed" });
    await skip(3 * DAY - 6 * HOUR);
    world.webhook = () => ({ outcome: "delivered" });
    await world.engine.retryAlert(world.attempts[0].alert.id);
    await world.advance(0);
  });
  const notes = await (await browse(gateway)).read(SESSION, ".notes li");
  expect(notes[0]).toContain(`${dateOf(start)}, 15:00Alert given up`);
  expect(notes.at(-1)).toContain(`${dateOf(start + 3 * DAY)}, 09:00Alert delivered`);
});
