import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const PROMPT = { kind: "prompt", attended: true, project: "shop", task: "Fix the checkout", folder: "~/shop" };
const DIALOG = { kind: "blocked", attended: true, reason: "permission", message: "Bash: make" };
const RESULT = { kind: "turn_ended", attended: true, message: "All done." };

/** A courier's link, which records what it is told. */
function listen(world, machine, more = {}) {
  const events = [];
  const send = (name, data) => events.push({ name, data });
  const link = { machine, name: "link", rights: ["report", "view"], desktop: true, send, ...more };
  const state = () => events.findLast(({ name }) => name === "desk").data;
  return {
    events,
    state,
    close: world.engine.links.open(link),
    texts: () => state().show.map(({ text }) => text.split("\n").at(-1)),
  };
}

const type = (world, machine) => world.batch({ presentAt: world.now() }, machine);

/** A session on Studio has stopped, and the person has typed on MB16 since. The alert's hold is just over. */
async function afterHold(news = DIALOG as object, settings = {}) {
  const world = createWorld(settings);
  const [laptop, studio] = [listen(world, "MB16"), listen(world, "Studio")];
  await world.observe([PROMPT, news], "Studio");
  await world.advance("5s");
  await type(world, "MB16");
  expect(laptop.texts()).toEqual([]);
  await world.advance("6s");
  return { world, laptop, studio };
}

test("a dialog shows where the person types, and stays past the phone's alert until it is answered", async () => {
  const { world, laptop, studio } = await afterHold();
  const text = "claude-code needs you · shop on Studio\nBash: make";
  const alert = { id: expect.any(String), title: "Fix the checkout", text, lasting: true, silent: false };
  expect([laptop.state().show, studio.state(), world.alerts]).toEqual([[alert], { show: [], keep: [] }, []]);
  const told = laptop.events.length;
  await world.advance("3m");
  expect([laptop.events.length, world.alerts.length]).toEqual([told, 1]);
  await world.observe({ kind: "activity" }, "Studio");
  expect(laptop.state()).toEqual({ show: [], keep: [] });
});

test.each([
  ["acknowledged", (world) => world.ack({ all: true })],
  ["muted", (world) => world.mute({ project: "shop" })],
  ["interrupted", (world) => world.observe({ kind: "interrupted" }, "Studio")],
])("it goes once it is %s", async (_, end) => {
  const { world, laptop } = await afterHold();
  await end(world);
  expect(laptop.state()).toEqual({ show: [], keep: [] });
});

test.each([
  ["its kind of alert is off", RESULT, { NOTIFY_COMPLETED: "off" }],
  ["no alert waits for the desk", DIALOG, { DESK_WINDOW: 0 }],
  ["the session is unattended, so the phone is told at once", { ...DIALOG, attended: false }, {}],
])("nothing shows if %s", async (_, news, settings) => {
  const { laptop, studio } = await afterHold(news, settings);
  expect([laptop.texts(), studio.texts()]).toEqual([[], []]);
});

test("in quiet hours it is silent", async () => {
  const { laptop } = await afterHold(DIALOG, { QUIET_HOURS: "00:00-23:59" });
  expect(laptop.state().show).toMatchObject([{ silent: true }]);
});

test("a question follows the person's prompt to another machine, where it can be clicked", async () => {
  const { world, laptop, studio } = await afterHold();
  await world.observe({ ...PROMPT, sessionId: "other" }, "Studio");
  await world.advance("1s");
  expect(laptop.state()).toEqual({ show: [], keep: [] });
  expect(studio.state().show).toMatchObject([{ session: { agent: "claude-code", sessionId: "s1", folder: "~/shop" } }]);
});

test("an old result stays where it is, and follows nobody", async () => {
  const { world, laptop, studio } = await afterHold(RESULT);
  const [{ id, lasting }] = laptop.state().show;
  await world.advance("5m");
  await type(world, "Studio");
  await world.advance("1s");
  expect([lasting, laptop.state(), studio.texts()]).toEqual([false, { show: [], keep: [id] }, []]);
});

test("typing over SSH into a machine that has a desktop never shows anything there", async () => {
  const world = createWorld();
  const [laptop, studio] = [listen(world, "MB16"), listen(world, "Studio")];
  const keyAt = world.now();
  await world.advance(300);
  await world.observe([PROMPT, DIALOG], "Studio");
  await world.advance("10s");
  expect(laptop.events.map(({ name }) => name)).toContain("presence");
  await world.batch({ presentAt: keyAt }, "MB16");
  await world.advance("1s");
  await world.batch({ presentAt: keyAt + 100 }, "Studio");
  await world.advance("5s");
  expect([laptop.texts(), studio.events.filter(({ data }) => data.show?.length)]).toEqual([["Bash: make"], []]);
});

test.each([
  ["a moment ago", "5s", ["Bash: make"]],
  ["long ago", "10m", []],
])("at a machine with no desktop, it shows on the one that was used %s, or not at all", async (_, span, texts) => {
  const world = createWorld();
  const laptop = listen(world, "MB16");
  await type(world, "MB16");
  await world.advance(span);
  await world.observe([PROMPT, DIALOG], "Studio");
  await world.advance("11s");
  expect(laptop.texts()).toEqual(texts);
});

test("each of two dialogs shows once, however they hide each other", async () => {
  const { world, laptop } = await afterHold();
  const [first] = laptop.state().show;
  await world.observe({ ...DIALOG, actor: "a1", message: "Bash: test" }, "Studio");
  expect(laptop.state().show).toEqual([first]);
  await world.advance("11s");
  expect(laptop.texts().sort()).toEqual(["Bash: make", "Bash: test"]);
  await world.observe({ kind: "activity", actor: "a1" }, "Studio");
  expect(laptop.state().show).toEqual([first]);
});

test("a flood of results is five notifications, and the question is one of them", async () => {
  const { world, laptop } = await afterHold();
  const results = Array.from({ length: 30 }, (_, index) => ({ ...RESULT, sessionId: `r${index}` }));
  await world.observe(results, "Studio");
  await world.advance("11s");
  expect(laptop.texts()).toEqual(["Bash: make", ...Array(3).fill("All done."), expect.stringContaining("status")]);
});

test("after a restart, the newest link of a machine alone is given the same alert", async () => {
  const { world, laptop } = await afterHold();
  await world.restart();
  const [older, newer] = [listen(world, "MB16"), listen(world, "MB16")];
  expect([older.texts(), newer.state()]).toEqual([[], laptop.state()]);
  newer.close();
  expect(older.state()).toEqual(laptop.state());
});

test.each([
  ["whose token may only report", { rights: ["report"] }],
  ["that has no desktop", { desktop: false }],
])("a link %s is told nothing", async (_, link) => {
  const { world } = await afterHold();
  const { events } = listen(world, "MB16", link);
  await world.observe({ kind: "activity" }, "Studio");
  expect(events).toEqual([{ name: "link", data: {} }]);
});
