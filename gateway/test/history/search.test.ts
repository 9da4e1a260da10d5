import { historyQuerySchema, parseInput } from "@agentbeacon/contract";
import { foldText } from "@agentbeacon/contract/search";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { Database } from "../../src/store/database.ts";
import { readHistory, saveEvent } from "../../src/store/history.ts";
import { indexedThrough, indexStep, readNames } from "../../src/store/history-index.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { migrate } from "../../src/store/open.ts";
import { pruneStep } from "../../src/store/prune.ts";

const START = Date.UTC(2030, 0, 1);
const MESSAGES = [
  "Run npm test?",
  "ÉCHEC du déploiement",
  "修复登录页面 🚀",
  'say "hi" 100% [a*b?]',
  "NEAR(a b) OR ^x",
  null,
];

/** Every fiftieth came late, from a spool. */
function eventOf(n) {
  const machine = ["MB16", "Studio"][n % 2];
  return {
    ...{ key: `${machine}:codex:s${n % 14}`, machine, agent: "codex", task: "Fix checkout" },
    project: n === 40 ? "rare" : ["shop", "blog", null][n % 3],
    at: START + (n % 50 === 0 ? n - 700 : n) * 1000,
    ...{ type: n % 5 ? "status" : "alert", action: n % 5 ? "changed" : "given_up", reason: null, ref: null },
    status: ["working", "failed", "completed", "needs_attention"][(n >> 1) % 4],
    ...{ episode: n, message: MESSAGES[(n % 11) % MESSAGES.length], detail: null },
  };
}

function store(count, firstId = 1) {
  const database = new Database(":memory:");
  migrate(database);
  const events = Array.from({ length: count }, (_, n) => eventOf(n));
  database.write(() => {
    saveEvent(database, events[0], events[0]);
    database.run("UPDATE events SET id = ?", firstId);
    for (const event of events.slice(1)) saveEvent(database, event, event);
    while (indexStep(database));
  });
  return { database, events };
}

function allPages(database, query) {
  const episodes = [];
  let before = null;
  do {
    const page = readHistory(database, parseInput(historyQuerySchema, { limit: 500, ...query, before }));
    episodes.push(...page.events.map(({ episode }) => episode));
    before = page.next;
  } while (before);
  return episodes;
}

function byLooking(events, { q, since, until, limit: _limit, ...filters }) {
  const textOf = (event) => [event.project, event.type === "status" && event.task, event.message].filter(Boolean);
  return events
    .filter((event) => Object.entries(filters).every(([field, value]) => event[field] === value))
    .filter((event) => !q || textOf(event).some((text) => text.toLowerCase().includes(q.toLowerCase())))
    .filter(({ at }) => (!since || at >= Date.parse(since)) && (!until || at < Date.parse(until)))
    .map(({ episode }) => episode)
    .reverse();
}

const time = fc.integer({ min: -800, max: 3000 }).map((seconds) => new Date(START + seconds * 1000).toISOString());
const queries = fc.record(
  {
    key: fc.constantFrom("MB16:codex:s2", "Studio:codex:s3"),
    machine: fc.constantFrom("MB16", "Studio"),
    project: fc.constantFrom("shop", "blog", "rare", "unheard of"),
    action: fc.constantFrom("changed", "given_up"),
    status: fc.constantFrom("failed", "working"),
    q: fc.constantFrom(
      "NPM te",
      "échec du DÉPLOIEMENT",
      "修复",
      "登录页",
      "🚀",
      '"hi"',
      "%",
      "[a*b?]",
      "near(a",
      "checkout",
      "nothing",
    ),
    since: time,
    until: time,
    limit: fc.constantFrom(97, 256),
  },
  { requiredKeys: [] },
);

test("any search, page by page, finds just what reading every event would", () => {
  // These ids cross from one era of the index into the next.
  const { database, events } = store(2700, 130_900);
  expect(indexedThrough(database)).toBeGreaterThan(133_000);
  fc.assert(
    fc.property(queries, fc.nat(), (full, mask) => {
      const query = Object.fromEntries(Object.entries(full).filter((_, index) => (mask >> index) & 1));
      expect(allPages(database, query)).toEqual(byLooking(events, query));
    }),
    { seed: 8, numRuns: 100 },
  );
});

test("pruning goes in small steps, and leaves the rest findable and the old names gone", () => {
  const { database, events } = store(1500);
  expect(readNames(database).project).toContain("rare");
  let steps = 0;
  while (database.write(() => pruneStep(database, START + 901_000))) steps++;
  expect(steps).toBeGreaterThan(3);
  for (const query of [{}, { q: "npm test" }, { project: "rare" }, { machine: "Studio", status: "failed" }]) {
    expect(allPages(database, query)).toEqual(byLooking(events.slice(901), query));
  }
  expect(readNames(database).project.toSorted()).toEqual(["blog", "shop"]);
  expect(database.all("SELECT min(rowid) AS id FROM event_search WHERE event_search MATCH 'sho'")).toEqual([
    { id: 904 },
  ]);
});

test("a history that was pruned to nothing starts afresh", () => {
  const { database, events } = store(600);
  while (database.write(() => pruneStep(database, START + 1e9)));
  database.write(() => {
    for (const event of events.slice(100, 400)) saveEvent(database, event, event);
    while (indexStep(database));
  });
  expect(allPages(database, { q: "npm test" })).toEqual(byLooking(events.slice(100, 400), { q: "npm test" }));
});

test("a running gateway indexes its history by itself", async () => {
  const world = createWorld();
  for (let n = 0; n < 260; n++) await world.report({ status: "working", message: `step ${n}.` });
  await world.advance("1m");
  expect(indexedThrough(world.database)).toBe(256);
  expect(world.history({ q: "step 17." })).toMatchObject([{ message: "step 17." }]);
});

const FINDS = [
  ["echec", "ÉCHEC du déploiement"],
  ["déploiement", "Echec du deploiement"],
  ["cafe", "cafe\u0301 au lait"],
  ["don't", "I don’t know"],
  ["don’t", "I don't know"],
  ["migration users", "The users table needs a migration"],
  ["“needs a migration”", "The users table needs a migration"],
  ["strasse lodz", "Łódź, Hauptstraße"],
  ["ΟΔΟΣ", "οδός"],
  ["c++ (x", "in C++ f(x)"],
  ["로그", "로그인 수정"],
];

test.each([1, 256])("a search ignores accents, the shape of quotes and the order of words, among %i", (count) => {
  const { database } = store(1);
  database.write(() => {
    for (const [, message] of FINDS) saveEvent(database, eventOf(1), { ...eventOf(1), message });
    for (let n = 0; n < count; n++)
      saveEvent(database, { ...eventOf(1), title: "Tidy up" }, { ...eventOf(1), message: null });
    while (indexStep(database));
  });
  const found = (q) => readHistory(database, { q, limit: 500 }).events.map(({ message }) => message);
  for (const [q, message] of FINDS) expect(found(q), q).toContain(message);
  for (const q of ['"migration users"', "migration nobody"]) expect(found(q), q).toEqual([]);
  expect(found("tidy")).toHaveLength(count);
});

test("the form in which text is indexed stays as it is", () => {
  expect(foldText("ÀéÎ ß æœøłđıς ‘’‚ʼ “”„«» ‐–—− …ﬁ\u00a0が한Й")).toBe(
    `aei ss aeoeoldiσ ${"'".repeat(4)} ${'"'.repeat(5)} ---- ...fi が한и`,
  );
});

test("only events after a given one can be asked for", () => {
  const { database, events } = store(700);
  for (const query of [{}, { q: "npm" }, { machine: "MB16" }])
    expect(allPages(database, { ...query, after: 300 })).toEqual(byLooking(events.slice(300), query));
});

describe("a history that format 2 indexed with its accents", () => {
  function upgraded() {
    const database = new Database(":memory:");
    database.exec(`${MIGRATIONS.slice(0, 2).join("")} PRAGMA user_version = 2`);
    const fields = ["era", "key", "machine", "agent", "type", "action", "status"];
    database.exec(`
      WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 768)
      INSERT INTO events (id, at, episode, message, key, machine, agent, type, action, status)
        SELECT i, i, i, iif(i % 2, 'Échec du déploiement', 'All Good'), '0', '0', '0', '0', '0', '0' FROM n;
      INSERT INTO event_blocks SELECT max(id), min(id), min(at), max(at) FROM events GROUP BY (id - 1) / 256;
      INSERT INTO event_names (field, name, last_event) SELECT value, '0', 768 FROM json_each('${JSON.stringify(fields)}');
      INSERT INTO event_search (rowid, text, ${fields.map((field) => `of_${field}`)})
        SELECT id, message, ${fields.map((field) => `(SELECT term FROM event_names WHERE field = '${field}')`)} FROM events`);
    migrate(database);
    database.exec("CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, event_search, row)");
    return database;
  }
  const counts = (database) => ["echec", "déploiement", "all good"].map((q) => allPages(database, { q }).length);
  const docsWith = (database, term) => database.all("SELECT doc FROM temp.terms WHERE term = ?", term)[0]?.doc ?? 0;

  test("is converted in steps after the start, and is searched rightly at each", () => {
    const database = upgraded();
    expect(docsWith(database, "éch")).toBe(384);
    let steps = 0;
    do expect(counts(database)).toEqual([384, 384, 384]);
    while (database.write(() => indexStep(database)) && ++steps);
    expect([steps, docsWith(database, "éch"), docsWith(database, "ech")]).toEqual([3, 0, 384]);
  });

  test("leaves nothing in the index if it is pruned first", () => {
    const database = upgraded();
    while (database.write(() => pruneStep(database, 301)));
    expect(counts(database)).toEqual([234, 234, 234]);
    while (database.write(() => pruneStep(database, 1000)));
    expect(database.all("SELECT term FROM temp.terms")).toEqual([]);
  });
});
