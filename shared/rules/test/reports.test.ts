import { describe, expect, test } from "vitest";
import { isQuiet, parseQuietHours } from "#rules";
import { createWorld } from "../../../test/support/world.ts";

const ask = { status: "needs_attention", message: "Which one?" };
const types = (world) => world.alerts.map(({ type }) => type);

describe("episodes", () => {
  test("only the three outcomes alert, unless the settings say otherwise", async () => {
    const [usual, turned] = [createWorld(), createWorld({ NOTIFY_WORKING: "on", NOTIFY_COMPLETED: "off" })];
    for (const status of ["working", "waiting", "needs_attention", "failed", "completed"]) {
      for (const world of [usual, turned]) await world.report({ status });
    }
    expect(types(usual)).toEqual(["needs_attention", "failed", "completed"]);
    expect(types(turned)).toEqual(["working", "needs_attention", "failed"]);
  });

  test("an alert says who needs the person, where, and what for", async () => {
    const world = createWorld();
    const { session } = await world.report({ ...ask, agent: "codex", sessionId: "s1", project: "shop" });
    expect(world.alerts).toEqual([
      {
        v: 1,
        id: expect.any(String),
        type: "needs_attention",
        at: session.since,
        silent: false,
        title: "codex needs you · shop on MB16",
        text: "Which one?",
        session,
      },
    ]);
    expect(session.key).toBe("MB16:codex:s1");
  });

  test("the same report again, also at the same moment, is one episode and one alert", async () => {
    const world = createWorld();
    const answers = [...(await Promise.all([world.report(ask), world.report(ask)])), await world.report(ask)];
    expect(new Set(answers.map(({ session }) => session.episode)).size).toBe(1);
    expect(world.alerts).toHaveLength(1);
  });

  test("a second question is a new episode, also after the first was acknowledged", async () => {
    const world = createWorld();
    const first = (await world.report(ask)).session;
    await world.ack({ key: first.key });
    const second = (await world.report({ ...ask, message: "And now?" })).session;
    expect(second).toMatchObject({ acknowledged: false, episode: first.episode + 1 });
    expect(world.alerts.map(({ text }) => text)).toEqual(["Which one?", "And now?"]);
  });

  test("the same question after more work alerts again", async () => {
    const world = createWorld();
    for (const report of [ask, { status: "working" }, ask]) await world.report(report);
    expect(world.alerts).toHaveLength(2);
  });

  test("progress changes the message without a new episode", async () => {
    const world = createWorld();
    const first = (await world.report({ status: "working", message: "Reading" })).session;
    await world.advance("1m");
    const second = (await world.report({ status: "working", message: "Writing" })).session;
    expect(second).toMatchObject({ episode: first.episode, since: first.since, message: "Writing" });
  });

  test("project and task stay until replaced, and the message does not", async () => {
    const world = createWorld();
    await world.report({ status: "working", project: "shop", task: "Fix checkout", message: "Reading" });
    expect((await world.report({ status: "completed" })).session).toMatchObject({
      project: "shop",
      task: "Fix checkout",
      message: null,
    });
  });

  test("two machines with the same ids have a session each", async () => {
    const world = createWorld();
    for (const machine of ["MB16", "Studio"]) await world.report(ask, machine);
    expect(world.sessions().map(({ key }) => key)).toEqual(["MB16:unknown:default", "Studio:unknown:default"]);
  });
});

describe("duplicates and order", () => {
  test("a report whose id was accepted changes nothing, even after a restart", async () => {
    const world = createWorld();
    await world.report({ ...ask, id: "r1" });
    await world.report({ status: "working" });
    await world.restart();
    expect((await world.report({ ...ask, id: "r1" })).session.status).toBe("working");
    expect((await world.report({ ...ask, id: "r1", sessionId: "other" })).session.status).toBe("needs_attention");
  });

  test("an older report goes into history, and does not move the state back", async () => {
    const world = createWorld();
    await world.report({ status: "completed", at: "2020-01-01T10:00:05Z" });
    const answer = await world.report({ status: "working", message: "Old", at: "2020-01-01T10:00:00Z" });
    expect(answer).toMatchObject({ session: { status: "completed" }, note: expect.stringContaining("history") });
    expect(world.history().at(-1)).toMatchObject({ action: "late", status: "working", message: "Old" });
  });

  test("a machine whose clock was a year ahead is not frozen out once it is put right", async () => {
    const world = createWorld();
    await world.report({ status: "working", at: new Date(world.now() + 365 * 864e5).toISOString() });
    await world.report({ ...ask, at: new Date(world.now()).toISOString() });
    expect(types(world)).toEqual(["needs_attention"]);
  });

  test("a batch sent twice counts once, with its times on the gateway's clock", async () => {
    const world = createWorld();
    const declared = (seq, at, declaration) => ({
      kind: "declared",
      seq,
      at,
      agent: "codex",
      sessionId: "s1",
      declaration,
    });
    const batch = {
      sentAt: 100_000,
      observations: [declared(2, 40_000, ask), declared(1, 10_000, { status: "working" })],
    };
    for (const _ of [1, 2]) expect((await world.batch(batch)).through).toBe(2);
    expect(world.session()).toMatchObject({
      status: "needs_attention",
      since: new Date(world.now() - 60_000).toISOString(),
    });
    expect(world.alerts).toHaveLength(1);
  });

  test("one observation that cannot be read does not hold up the rest of its batch", async () => {
    const world = createWorld();
    const base = { at: world.now(), agent: "codex", sessionId: "s1" };
    const answer = await world.batch({
      observations: [
        { ...base, seq: 1, kind: "from_the_future" },
        { ...base, seq: 2, kind: "declared", declaration: ask },
      ],
    });
    expect(answer).toMatchObject({
      through: 2,
      results: [
        { seq: 1, error: { code: "invalid_input" } },
        { seq: 2, answer: {} },
      ],
    });
  });
});

describe("rank and acknowledgement", () => {
  test("the board is most urgent first, the oldest first among equals, and what was seen last", async () => {
    const world = createWorld();
    const reported = [
      "waiting",
      "needs_attention",
      "working",
      "completed",
      "needs_attention",
      "failed",
      "needs_attention",
    ];
    for (const [index, status] of reported.entries()) {
      await world.report({ status, sessionId: index });
      await world.advance("1s");
    }
    await world.ack({ key: "MB16:unknown:1" });
    expect(world.sessions().map(({ sessionId, rank }) => `${sessionId}:${rank}`)).toEqual([
      "4:0",
      "6:0",
      "5:1",
      "3:2",
      "2:3",
      "0:4",
      "1:5",
    ]);
    expect(world.engine.summary()).toEqual({
      v: 1,
      status: "needs_attention",
      counts: { needs_attention: 2, failed: 1, completed: 1, working: 1, waiting: 1 },
      deliveryFailing: false,
    });
  });

  test("acknowledging an older episode does nothing", async () => {
    const world = createWorld();
    const { key, episode } = (await world.report(ask)).session;
    await world.report({ ...ask, message: "Another" });
    await world.ack({ key, episode });
    await world.ack({ all: true, upTo: episode });
    expect(world.session().acknowledged).toBe(false);
  });

  test("acknowledging all leaves busy sessions as they are", async () => {
    const world = createWorld();
    for (const status of ["working", "failed"]) await world.report({ status, sessionId: status });
    await world.ack({ all: true });
    expect(world.sessions().map(({ status, acknowledged }) => [status, acknowledged])).toEqual([
      ["working", false],
      ["failed", true],
    ]);
  });
});

describe("time", () => {
  test("an unanswered question is repeated once, and never leaves by time alone", async () => {
    const world = createWorld();
    await world.report(ask);
    await world.report({ status: "failed", sessionId: "other" });
    await world.advance("9m59s");
    expect(world.alerts).toHaveLength(2);
    await world.advance("2d");
    expect(world.alerts.slice(2)).toMatchObject([{ type: "needs_attention", reminder: true }]);
    expect(world.sessions()).toHaveLength(2);
  });

  test("there is no reminder once it is acknowledged, or with reminders off", async () => {
    const [seen, off] = [createWorld(), createWorld({ REMIND_AFTER: 0 })];
    for (const world of [seen, off]) await world.report(ask);
    await seen.ack({ all: true });
    for (const world of [seen, off]) {
      await world.advance("1h");
      expect(world.alerts).toHaveLength(1);
    }
  });

  test("silent work goes stale with one alert, and any report revives it", async () => {
    const world = createWorld();
    await world.report({ status: "working" });
    await world.advance("19m");
    await world.report({ status: "working" });
    await world.advance("19m");
    expect(world.session().stale).toBe(false);
    await world.advance("30m");
    expect(world.session()).toMatchObject({ status: "working", stale: true, rank: 5 });
    expect((await world.report({ status: "working" })).session).toMatchObject({ stale: false, rank: 3 });
    expect(types(world)).toEqual(["stale"]);
  });

  test("finished, acknowledged and stale sessions leave, each after its own time", async () => {
    const world = createWorld({ KEEP_ACKNOWLEDGED: "10m", KEEP_COMPLETED: "20m", KEEP_STALE: "10m" });
    for (const status of ["failed", "completed", "working"]) await world.report({ status, sessionId: status });
    await world.ack({ key: "MB16:unknown:failed" });
    for (const left of [["completed", "working"], ["working"], []]) {
      await world.advance("10m");
      expect(world.sessions().map(({ sessionId }) => sessionId)).toEqual(left);
    }
  });

  test("a nightly job's same result alerts every night", async () => {
    const world = createWorld();
    for (const _ of [1, 2]) {
      await world.report({ status: "completed", message: "All green" });
      await world.advance("24h");
    }
    expect(world.alerts).toHaveLength(2);
  });

  test("in quiet hours an alert is silent, and subscribers are told to stay dark", async () => {
    const hour = new Date(createWorld().now()).getHours();
    const world = createWorld({ QUIET_HOURS: `${hour}:00-${(hour + 2) % 24}:00` });
    await world.report({ status: "failed" });
    expect(world.engine.pulse().quiet).toBe(true);
    await world.advance("2h");
    await world.report({ status: "completed" });
    expect(world.alerts.map(({ silent }) => silent)).toEqual([true, false]);
    expect(world.engine.pulse().quiet).toBe(false);
  });

  test("quiet hours may cross midnight", () => {
    const night = parseQuietHours("22:30 – 7");
    expect([22 * 60 + 29, 22 * 60 + 30, 0, 7 * 60 - 1, 7 * 60].map((minute) => isQuiet(night, minute))).toEqual([
      false,
      true,
      true,
      true,
      false,
    ]);
  });
});

test("at 2,000 sessions of a machine the least urgent leaves, and no other machine's", async () => {
  const world = createWorld();
  await world.report({ ...ask, sessionId: "asks" });
  await world.report({ status: "waiting" }, "Studio");
  await world.report({ status: "waiting", sessionId: "least" });
  await Promise.all(Array.from({ length: 1999 }, (_, sessionId) => world.report({ status: "working", sessionId })));
  const keys = world.sessions().map(({ key }) => key);
  expect(keys).toHaveLength(2001);
  expect(keys).toEqual(expect.arrayContaining(["MB16:unknown:asks", "Studio:unknown:default"]));
  expect(keys).not.toContain("MB16:unknown:least");
});
