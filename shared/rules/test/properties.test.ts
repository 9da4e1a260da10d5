import { isOutcome, STATUSES, sessionSchema } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const seeded = { seed: 20_300_115, numRuns: 60 };
const sessionId = fc.constantFrom("a", "b", "c");
const report = fc.record({
  sessionId,
  status: fc.constantFrom(...STATUSES),
  message: fc.constantFrom(undefined, "one", "two"),
});
const reports = fc.array(report, { minLength: 1, maxLength: 25 });
const shown = (world) =>
  Object.fromEntries(world.sessions().map(({ sessionId, status, message }) => [sessionId, { status, message }]));
const lastOf = (list) =>
  Object.fromEntries(list.map(({ sessionId, status, message = null }) => [sessionId, { status, message }]));
const told = (world) =>
  world.alerts.map(({ session }) => [session.sessionId, session.status, session.message ?? undefined]);

test("each change to an outcome alerts exactly once, in order, however often a report is repeated", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(report, fc.integer({ min: 1, max: 3 })), { maxLength: 25 }), async (steps) => {
      const world = createWorld();
      const [last, expected] = [{}, []];
      for (const [each, times] of steps) {
        await Promise.all(Array.from({ length: times }, () => world.report(each)));
        const said = [each.sessionId, each.status, each.message];
        if (isOutcome(each.status) && String(last[each.sessionId]) !== String(said)) expected.push(said);
        last[each.sessionId] = said;
      }
      expect(told(world)).toEqual(expected);
      expect(shown(world)).toEqual(lastOf(steps.map(([each]) => each)));
    }),
    seeded,
  );
});

test("in whatever order and however often dated reports arrive, the newest one stands", async () => {
  const dated = reports.map((list) =>
    list.map((each, index) => ({ ...each, id: index, at: new Date(1e12 + index * 1000).toISOString() })),
  );
  const shuffled = dated.chain((list) =>
    fc.tuple(fc.constant(list), fc.shuffledSubarray([...list, ...list], { minLength: 2 * list.length })),
  );
  await fc.assert(
    fc.asyncProperty(shuffled, async ([inOrder, asArrived]) => {
      const world = createWorld();
      for (const each of asArrived) await world.report(each);
      expect(shown(world)).toEqual(lastOf(inOrder));
      // Each is in history once, whether it was late or not.
      expect(world.history().filter(({ type }) => type === "status" || type === "report")).toHaveLength(inOrder.length);
      const newestAlerts = new Map(world.alerts.map(({ session }) => [session.key, session.episode]));
      for (const { key, status, episode } of world.sessions())
        if (isOutcome(status)) expect(newestAlerts.get(key)).toBe(episode);
    }),
    seeded,
  );
});

test("a spool cut into batches anywhere, and sent again from anywhere, gives what one clean pass gives", async () => {
  await fc.assert(
    fc.asyncProperty(reports, fc.array(fc.tuple(fc.nat(5), fc.nat(5))), async (list, cuts) => {
      const [clean, rough] = [createWorld(), createWorld()];
      const spool = list.map((declaration, seq) => ({
        kind: "declared",
        seq,
        at: clean.now(),
        agent: "codex",
        sessionId: declaration.sessionId,
        declaration,
      }));
      await clean.batch({ observations: spool });
      let sent = 0;
      for (const [back, ahead] of [...cuts, [0, spool.length]]) {
        await rough.batch({ observations: spool.slice(Math.max(0, sent - back), sent + ahead).reverse() });
        sent += ahead;
      }
      expect(rough.sessions()).toEqual(clean.sessions());
      expect(told(rough).sort()).toEqual(told(clean).sort());
    }),
    seeded,
  );
});

const move = fc.oneof(
  { weight: 4, arbitrary: fc.record({ report }) },
  fc.record({ ack: sessionId, back: fc.nat(1) }),
  fc.record({ advance: fc.constantFrom("5s", "11m", "25m", "3h") }),
  fc.record({ restart: fc.constant(true) }),
);

async function play(world, { report: each, ack, back, advance }) {
  const session = world.sessions().find(({ sessionId }) => sessionId === ack);
  if (each) await world.report(each);
  else if (advance) await world.advance(advance);
  else if (session) await world.ack({ key: session.key, episode: session.episode - back });
}

test("through reports, acknowledgements and time: episodes only rise, none alerts twice, and bad news stays", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(move, { maxLength: 25 }), async (moves) => {
      const world = createWorld();
      for (const each of moves) {
        const before = world.sessions();
        await (each.restart ? world.restart() : play(world, each));
        const board = world.sessions().map((session) => sessionSchema.parse(session));
        expect(board.map(({ rank }) => rank)).toEqual(board.map(({ rank }) => rank).sort());
        for (const old of before) {
          const now = board.find(({ key }) => key === old.key);
          if (now) expect(now.episode).toBeGreaterThanOrEqual(old.episode);
          const spokenTo = each.report?.sessionId === old.sessionId || (each.ack === old.sessionId && !each.back);
          if (old.rank < 2 && !spokenTo) expect(now).toEqual(old);
        }
        for (const { rank, episode } of board) {
          if (rank < 3) expect(world.alerts.some(({ session }) => session.episode === episode)).toBe(true);
        }
      }
      const alerted = world.alerts.map(({ session, reminder }) => `${session.episode} ${reminder}`);
      expect(new Set(alerted).size).toBe(alerted.length);
      const episodes = world.history({ type: "status" }).map(({ episode }) => episode);
      expect(episodes).toEqual([...new Set(episodes)].sort((a, b) => a - b));
    }),
    seeded,
  );
});

test("restarts change nothing that anybody sees", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(move, { maxLength: 25 }), async (moves) => {
      // Staleness is left out: after a start, agents get time to be heard.
      const [steady, restarted] = [createWorld({ STALE_AFTER: 0 }), createWorld({ STALE_AFTER: 0 })];
      for (const each of moves) {
        if (each.restart) await restarted.restart();
        for (const world of [steady, restarted]) await play(world, each);
      }
      expect(restarted.sessions()).toEqual(steady.sessions());
      expect(told(restarted)).toEqual(told(steady));
    }),
    seeded,
  );
});
