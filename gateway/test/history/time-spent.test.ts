import { expect, test } from "vitest";
import { iso } from "#rules";
import { createWorld } from "../../../test/support/world.ts";
import { Database } from "../../src/store/database.ts";
import { migrate } from "../../src/store/open.ts";
import { pruneStep } from "../../src/store/prune.ts";
import { readLanes } from "../../src/store/spans.ts";
import { readWaiting, saveWaited } from "../../src/store/waited.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

function lanesOf(world, since, until, before = undefined) {
  const live = world.engine.liveFacts();
  return readLanes(world.database, { since: iso(since), until: iso(until), before }, live, world.now());
}

/** The only lane, as `[minutes from since, minutes long, type]`, oldest first. */
function minutesOf(world, since, until) {
  const [{ spans }] = lanesOf(world, since, until).lanes;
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
  expect(lanesOf(world, start, start + DAY).lanes).toMatchObject([{ task: "Fix checkout", machine: "MB16" }]);
  expect(minutesOf(world, start, start + DAY)).toEqual([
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
  expect(minutesOf(world, start + DAY, start + 2 * DAY)).toEqual([
    [0, 720, "needs_attention"],
    [720, 720, "needs_attention"],
  ]);
  expect(lanesOf(world, start - DAY, start).lanes).toEqual([]);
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
  const first = lanesOf(world, start, start + DAY);
  const second = lanesOf(world, start, start + DAY, first.next);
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
