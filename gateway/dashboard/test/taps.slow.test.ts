import { expect, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { accessibilityFaults, openBoard, PHONE, useChromium } from "./browser.ts";

useChromium();

const STEADY_MS = 750;
const UNDO_MS = 5000;

/** A phone whose timers run only when the test says, so that "135 ms later" is the same on a busy machine. */
async function openPhone(view = "board") {
  const gateway = await startGateway();
  const page = await openBoard(gateway, { viewport: PHONE, hasTouch: true, before: (fresh) => fresh.clock.install() });
  await page.goto(`${gateway.url}/#/${view}`);
  await page.clock.pauseAt((await page.evaluate("Date.now()")) + 15_000);
  const sent = [];
  page.on("request", (request) => request.url().endsWith("/ack") && sent.push(request.postDataJSON()));
  const phone = {
    gateway,
    page,
    /** Reports, and lets time pass in small steps until the page shows the report's message. */
    async show(task, status = "needs_attention", message = `About ${task}`) {
      await gateway.report({ sessionId: task, task, status, message });
      await phone.until(() => page.getByText(message).isVisible());
    },
    until: (holds) => expect.poll(() => page.clock.runFor(20).then(holds), { interval: 5 }).toBe(true),
    untilTab: (title) => phone.until(async () => (await page.title()).startsWith(title)),
    /** Waits until the button may be pressed, and gives its middle. */
    async aimAt(name) {
      const button = page.getByRole("button", { name, exact: true });
      await page.clock.runFor(STEADY_MS);
      await phone.until(() => button.isEnabled());
      const { x, y, width, height } = await button.boundingBox();
      return [x + width / 2, y + height / 2];
    },
    tap: ([x, y]) => page.touchscreen.tap(x, y),
    under: (point) => page.evaluate(([x, y]) => document.elementFromPoint(x, y).closest("button")?.ariaLabel, point),
    /** The tasks that the page acknowledges, once the time to undo has passed. */
    async acknowledged() {
      await page.clock.runFor(UNDO_MS);
      await page.evaluate("fetch('healthz').then(({ ok }) => ok)");
      const tasks = async () => (await gateway.sessions()).filter((s) => s.acknowledged).map((s) => s.task);
      if (sent.length > 0) await expect.poll(tasks).not.toEqual([]);
      return { tasks: (await tasks()).sort(), requests: sent.length };
    },
  };
  return phone;
}

const NOTHING = { tasks: [], requests: 0 };

test.each([
  ["board", "Acknowledge Deploy"],
  ["glance", "Acknowledge"],
])(
  "%s: a question that has just replaced another is not acknowledged by a tap, or a slow press",
  async (view, name) => {
    const phone = await openPhone(view);
    await phone.show("Deploy");
    const point = await phone.aimAt(name);
    await phone.show("Deploy", "needs_attention", "Drop the table?");
    await phone.page.clock.runFor(135);
    await phone.tap(point);

    await phone.page.mouse.move(...(await phone.aimAt(name)));
    await phone.page.mouse.down();
    await phone.show("Deploy", "needs_attention", "And the backup?");
    await phone.aimAt(name);
    await phone.page.mouse.up();
    expect(await phone.acknowledged()).toEqual(NOTHING);

    await phone.tap(point);
    expect(await phone.acknowledged()).toEqual({ tasks: ["Deploy"], requests: 1 });
  },
);

test.each([
  ["board", "Acknowledge First"],
  ["glance", "Acknowledge"],
])("%s: a double tap acknowledges one agent", async (view, name) => {
  const phone = await openPhone(view);
  await phone.show("First");
  for (const task of ["Second", "Third"]) {
    await phone.gateway.report({ sessionId: task, task, status: "needs_attention", message: task });
  }
  await phone.untilTab("(3) First");
  const point = await phone.aimAt(name);
  await phone.tap(point);
  await phone.page.clock.runFor(300);
  if (view === "board") expect(await phone.under(point)).toBe("Acknowledge Second");
  await phone.tap(point);
  expect(await phone.acknowledged()).toEqual({ tasks: ["First"], requests: 1 });
});

test("a tap meant for a green card does not take the question that has replaced it", async () => {
  const phone = await openPhone("glance");
  await phone.show("Lint", "completed");
  const point = await phone.aimAt("Acknowledge");
  await phone.show("Migrate");
  await phone.tap(point);
  expect(await phone.acknowledged()).toEqual(NOTHING);
});

test("a row that slides under the finger is not acknowledged, nor a new question by Acknowledge all", async () => {
  const phone = await openPhone();
  for (const task of ["First", "Second", "Third"]) await phone.show(task);
  const point = await phone.aimAt("Acknowledge First");
  await phone.gateway.call("/api/v1/ack", { body: { key: (await phone.gateway.sessions())[0].key } });
  await phone.untilTab("(2) Second");
  const slid = await phone.page.getByRole("button", { name: "Acknowledge Second" }).boundingBox();
  await phone.tap([point[0], slid.y + slid.height / 2]);

  const all = await phone.aimAt("Acknowledge all");
  await phone.show("Fourth");
  await phone.tap(all);
  expect(await phone.acknowledged()).toEqual({ tasks: ["First"], requests: 0 });

  await phone.tap(all);
  await phone.show("Fifth");
  expect((await phone.acknowledged()).tasks).toEqual(["First", "Fourth", "Second", "Third"]);
});

test("a button that has moved because the phone was turned is not pressed", async () => {
  const phone = await openPhone();
  await phone.show("Deploy");
  await phone.aimAt("Acknowledge Deploy");
  await phone.page.evaluate("window.turned = new Promise((done) => addEventListener('resize', () => done())); null");
  await phone.page.setViewportSize({ width: PHONE.height, height: PHONE.width });
  await phone.page.evaluate("turned");
  const { x, y } = await phone.page.getByRole("button", { name: "Acknowledge Deploy" }).boundingBox();
  await phone.tap([x + 9, y + 9]);
  expect(await phone.acknowledged()).toEqual(NOTHING);
});

test("a held Enter acknowledges one agent, and Ctrl-Z undoes", async () => {
  const phone = await openPhone();
  for (const task of ["First", "Second"]) await phone.show(task);
  await phone.aimAt("Acknowledge First");
  await phone.page.getByRole("button", { name: "Acknowledge First" }).focus();
  await phone.page.keyboard.down("Enter");
  await phone.aimAt("Acknowledge Second");
  await phone.page.keyboard.down("Enter");
  await phone.untilTab("(1) Second");
  await phone.page.keyboard.up("Enter");
  await phone.page.keyboard.press("Enter");
  await phone.untilTab("AgentBeacon");
  await phone.page.keyboard.press("Control+z");
  expect(await phone.acknowledged()).toEqual({ tasks: ["First"], requests: 1 });
});

test("an acknowledgement can be undone, and a tap that is late for Undo does not hit what lay beneath", async () => {
  const phone = await openPhone();
  for (const task of ["A", "B", "C", "D", "E", "F"]) await phone.show(task);
  await phone.tap(await phone.aimAt("Acknowledge A"));
  await phone.tap(await phone.aimAt("Undo"));
  await phone.untilTab("(6) A");
  expect(await phone.acknowledged()).toEqual(NOTHING);

  await phone.tap(await phone.aimAt("Acknowledge A"));
  const undo = await phone.aimAt("Undo");
  const beneath = phone.page.getByRole("button", { name: "Acknowledge F" });
  await phone.page.evaluate((by) => scrollBy(0, by), (await beneath.boundingBox()).y + 20 - undo[1]);
  await phone.page.clock.runFor(UNDO_MS - 1500);
  await phone.until(async () => (await phone.under(undo)) === "Acknowledge F");
  await phone.tap(undo);
  expect(await phone.acknowledged()).toEqual({ tasks: ["A"], requests: 1 });
});

test("a question asked in the time to undo stands, and closing the page sends what is waiting", async () => {
  const phone = await openPhone();
  for (const task of ["First", "Second"]) await phone.show(task);
  await phone.tap(await phone.aimAt("Acknowledge First"));
  await phone.tap(await phone.aimAt("Acknowledge Second"));
  await phone.show("First", "needs_attention", "Another thing?");
  await phone.untilTab("(1) First");
  await phone.page.close();
  const states = async () => (await phone.gateway.sessions()).map(({ task, acknowledged }) => [task, acknowledged]);
  await expect.poll(states).toEqual([
    ["First", false],
    ["Second", true],
  ]);
});

test("the offer to undo is accessible", async () => {
  const gateway = await startGateway();
  await gateway.report({ task: "A long name for some work ".repeat(4), status: "failed" });
  const page = await openBoard(gateway, { viewport: PHONE });
  await page.getByRole("button", { name: "Acknowledge" }).click();
  await page.getByRole("button", { name: "Undo" }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
});
