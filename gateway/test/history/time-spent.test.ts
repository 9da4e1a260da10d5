import { expect, test } from "vitest";
import { iso } from "#rules";
import { fakeTime } from "../../../test/support/fake-time.ts";
import { createWorld } from "../../../test/support/world.ts";
import { Database } from "../../src/store/database.ts";
import { saveEvent } from "../../src/store/history.ts";
import { indexStep } from "../../src/store/history-index.ts";
import { readLanes } from "../../src/store/lanes.ts";
import { migrate } from "../../src/store/open.ts";
import { pruneStep } from "../../src/store/prune.ts";
import { readWaiting, saveWaited } from "../../src/store/waited.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

function lanesOf(world, since, until, before = undefined) {
  const live = world.engine.liveFacts();
  return readLanes(world.database, { since: iso(since), until: iso(until), before }, live, world.now());
}

/** The only lane, as `[minutes from since, minutes long, type]`, oldest first. */
async function minutesOf(world, since, until) {
  const [{ spans }] = (await lanesOf(world, since, until)).lanes;
  return spans.map(([began, ended, type]) => [(began - since) / MINUTE, (ended - began) / MINUTE, type]).reverse();
}

function waited(database, days, now, open = [], keptFrom = 0) {
  return readWaiting(database, days, open, { now, keptFrom }).days.map(({ projects }) =>
    projects.map(({ project, ms, asks }) => [project, ms / MINUTE, asks]),
  );
}

test("a lane shows each status, the silence, and nothing for the time off the board", async () => {
  const world = createWorld({ KEEP_STALE: "1h" });
  const start = world.now();
  await world.report({ status: "needs_attention", task: "Fix checkout" });
  await world.advance("5m");
  await world.report({ status: "working" });
  await world.advance("2h");
  await world.report({ status: "working" });
  await world.advance("3m");
  expect((await lanesOf(world, start, start + DAY)).lanes).toMatchObject([{ task: "Fix checkout", machine: "MB16" }]);
  expect(await minutesOf(world, start, start + DAY)).toEqual([
    [0, 5, "needs_attention"],
    [5, 20, "working"],
    [25, 60, "stale"],
    [125, 3, "working"],
  ]);
});

test("a question that was open for days is in the lanes of each, cut to fit", async () => {
  const world = createWorld();
  const start = world.now();
  await world.report({ status: "needs_attention" });
  world.time.step(4 * DAY);
  await world.report({ status: "completed" });
  expect(await minutesOf(world, start + DAY, start + 2 * DAY)).toEqual([
    [0, 720, "needs_attention"],
    [720, 720, "needs_attention"],
  ]);
  expect((await lanesOf(world, start - DAY, start)).lanes).toEqual([]);
});

test("a very busy day comes in pages that together hold every span once", async () => {
  const world = createWorld();
  const start = world.now();
  await world.report({ status: "working" });
  const observations = Array.from({ length: 1600 }, (_, n) => ({
    ...{ kind: "declared", agent: "unknown", sessionId: "busy", at: start + n },
    declaration: { status: n % 2 ? "working" : "waiting" },
  }));
  await world.advance("2s");
  for (let from = 0; from < 1600; from += 400) await world.observe(observations.slice(from, from + 400));
  const first = await lanesOf(world, start, start + DAY);
  const second = await lanesOf(world, start, start + DAY, first.next);
  const spans = [first, second].flatMap(({ lanes }) => lanes.find(({ key }) => key.endsWith("busy")).spans);
  expect(second.next).toBeNull();
  expect(spans.map(([began]) => began - start)).toEqual(observations.map((_, n) => 1599 - n));
});

test("waiting counts from the question to the answer, and not after the person's own interruption", async () => {
  const world = createWorld();
  const start = world.now();
  const about = { project: "shop", attended: true };
  await world.observe([
    { ...about, kind: "prompt" },
    { kind: "blocked", reason: "permission" },
  ]);
  await world.advance("7m");
  await world.observe({ kind: "unblocked" });
  await world.advance("1m");
  await world.observe({ kind: "interrupted" });
  await world.advance("9m");
  await world.observe({ kind: "prompt" });
  expect(waited(world.database, [start], world.now())).toEqual([[["shop", 7, 1]]]);
});

test("waits are shared out among the days of any time zone, open ones too, and pruning invents none", () => {
  const database = new Database(":memory:");
  migrate(database);
  const midnight = Date.parse("2030-01-10T00:00+05:45");
  const days = [0, 1, 2, 3].map((day) => midnight + day * DAY);
  const now = midnight + 3 * DAY + 100 * MINUTE;
  database.write(() => {
    saveWaited(database, "shop", midnight - 3 * DAY, midnight + 2 * DAY + 7 * MINUTE);
    saveWaited(database, "shop", midnight + HOUR, midnight + HOUR + 3 * MINUTE);
    saveWaited(database, null, midnight + DAY - 2 * MINUTE, midnight + DAY + 4 * MINUTE);
  });
  const open = [{ project: "blog", began: midnight + 3 * DAY - 20 * MINUTE }];
  expect(waited(database, days, now, open)).toEqual([
    [
      ["shop", 1443, 1],
      [null, 2, 1],
    ],
    [
      ["shop", 1440, 0],
      [null, 4, 0],
    ],
    [
      ["blog", 20, 1],
      ["shop", 7, 0],
    ],
    [["blog", 100, 0]],
  ]);

  const keptFrom = midnight + 2 * DAY - 70 * MINUTE;
  while (database.write(() => pruneStep(database, keptFrom)));
  expect(waited(database, days, now, [], keptFrom)).toEqual([[], [["shop", 60, 0]], [["shop", 7, 0]], []]);
});

const ABOUT = { project: "shop", attended: true };
const ASKS = [
  { ...ABOUT, kind: "prompt", task: "Fix checkout" },
  { kind: "turn_ended", message: "Shall I run the migration?" },
];

test.each([
  ["answered", { kind: "prompt" }],
  ["closed", { kind: "ended" }],
])("a question that was acknowledged and left the board counts until it is %s", async (_, last) => {
  const world = createWorld();
  const start = world.now();
  await world.observe(ASKS);
  await world.advance("5m");
  await world.ack({ all: true });
  await world.advance("20m");
  expect(world.sessions()).toEqual([]);
  await world.restart(async () => world.time.step(13 * HOUR - 25 * MINUTE));
  await world.observe(last);
  await world.advance("1m");
  await world.observe({ kind: "prompt" });
  const days = [start, start + 12 * HOUR];
  expect(waited(world.database, days, world.now())).toEqual([[["shop", 720, 1]], [["shop", 60, 0]]]);
  expect((await minutesOf(world, start, start + DAY)).filter(([, , type]) => type === "needs_attention")).toEqual([
    [0, 720, "needs_attention"],
    [720, 60, "needs_attention"],
  ]);
});

test("a question that was answered offline, before it left the board, counts only until then", async () => {
  const world = createWorld();
  const start = world.now();
  await world.observe(ASKS);
  await world.ack({ all: true });
  await world.advance("40m");
  await world.observe({ kind: "prompt", at: start + 4 * MINUTE });
  expect(waited(world.database, [start], world.now())).toEqual([[["shop", 4, 1]]]);
  expect(await minutesOf(world, start, start + DAY)).toEqual([
    [0, 4, "needs_attention"],
    [4, 36, "working"],
  ]);
});

test("a backlog takes back the time in which its session seemed stale, on later days too", async () => {
  const world = createWorld({ KEEP_STALE: "20m" }, { time: fakeTime(Date.UTC(2030, 0, 15, 23, 50)) });
  const start = world.now();
  await world.observe(ASKS[0]);
  world.asleep.add("MB16");
  await world.advance("30m");
  await world.observe([
    { kind: "turn_ended", at: start + 5 * MINUTE },
    { kind: "ended", at: start + 6 * MINUTE },
  ]);
  expect(await minutesOf(world, start, start + DAY)).toEqual([
    [0, 1.5, "working"],
    [1.5, 3.5, "stale"],
    [5, 1, "completed"],
  ]);
  expect((await lanesOf(world, start + 10 * MINUTE, start + DAY)).lanes).toEqual([]);
});

test("spans that were stored overlapping are read one after the other", async () => {
  const world = createWorld();
  const start = world.now();
  await world.report({ status: "working" });
  const { key } = world.session();
  world.database.write(() =>
    world.database.run("INSERT INTO spans VALUES (?, 0, ?, ?, 'stale')", start + 9 * MINUTE, start - MINUTE, key),
  );
  await world.advance("10m");
  expect(await minutesOf(world, start - MINUTE, start + DAY)).toEqual([
    [0, 1, "stale"],
    [1, 10, "working"],
  ]);
});

test.each([0, 5.75])("a failure is in the lanes of its own day alone, %f hours from UTC", async (hours) => {
  const world = createWorld();
  const midnight = world.now() - (12 + hours) * HOUR;
  const lanesByDay = () =>
    Promise.all(
      [0, 1, 2].map(async (n) => (await lanesOf(world, midnight + n * DAY, midnight + (n + 1) * DAY)).lanes.length),
    );
  await world.report({ status: "failed" });
  await world.restart(async () => world.time.step(4 * DAY));
  expect(await lanesByDay()).toEqual([1, 0, 0]);
  await world.report({ status: "working" });
  expect(await lanesByDay()).toEqual([1, 0, 0]);
});

test.each([0, 600])("a lane has its day's names, also if it said nothing that day, among %i events", async (others) => {
  const world = createWorld();
  const start = world.now();
  await world.report({ status: "needs_attention", task: "Fix checkout", project: "shop" });
  world.time.step(2 * DAY);
  await world.report({ status: "working", task: "Write a post", project: "blog" });
  const other = { ...world.history()[0], key: "other", at: world.now() };
  world.database.write(() => {
    for (let n = 0; n < others; n++) saveEvent(world.database, other, other);
    while (indexStep(world.database));
  });
  const names = async (n) => (await lanesOf(world, start + n * DAY, start + (n + 1) * DAY)).lanes[0];
  for (const day of [0, 1]) expect(await names(day)).toMatchObject({ title: "Fix checkout", project: "shop" });
  expect(await names(2)).toMatchObject({ title: "Write a post", project: "blog" });
});

test("one session's spans are found among very many, each once", async () => {
  const world = createWorld();
  const start = world.now();
  await world.report({ status: "working" });
  const { key } = world.session();
  const sql = `WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 61000)
    INSERT INTO spans SELECT ?1 - i, 70001 - i, ?1 - i - 1, iif(i % 10000 = 1, ?2, 'other'), 'waiting' FROM n`;
  world.database.write(() => world.database.run(sql, start, key));
  const pages = [];
  do {
    const query = { key, since: iso(0), until: iso(start + DAY), before: pages.at(-1)?.next };
    pages.push(await readLanes(world.database, query, [], start));
  } while (pages.at(-1).next);
  expect(pages.length).toBeGreaterThan(2);
  const episodes = pages.flatMap(({ lanes }) => lanes.flatMap(({ spans }) => spans.map((span) => span[3])));
  expect(episodes).toEqual([7, 6, 5, 4, 3, 2, 1].map((n) => n * 10_000));
});
