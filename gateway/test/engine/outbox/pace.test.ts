import fc from "fast-check";
import { expect, test } from "vitest";
import { ask, down, finish, isFailing, limiting, oneEvery, refusing, texts, up, worldWith } from "./webhooks.ts";

/** The most of these times that fall into any one minute. */
const busiestMinute = (times) =>
  Math.max(...times.map((start) => times.filter((at) => at >= start && at < start + 60_000).length));

test.each([
  [1000, {}],
  [5000, {}],
  [5000, { retryAfterMs: 5000 }],
  [20_000, {}],
])("behind a limit of one in %i ms (%j), questions go next, and a minute has under 10 refusals", async (ms, more) => {
  const world = worldWith(up);
  const [limit, refusedAt] = [oneEvery(world, ms, more), []];
  world.webhook = () => {
    const attempt = limit();
    if (attempt.outcome === "retry") refusedAt.push(world.now());
    return attempt;
  };
  await finish(world, 200);
  await world.advance("100s");
  const before = world.alerts.length;
  for (const message of ["one", "two", "three"]) await ask(world, message);
  await world.advance(ms === 20_000 ? "3m" : "30s");
  expect(texts(world).slice(before, before + 3)).toEqual(["one", "two", "three"]);
  await world.advance("3h");
  expect(world.alerts).toHaveLength(203);
  expect(busiestMinute(refusedAt)).toBeLessThan(10);
});

test.each([
  ["is down", down],
  ["limits", limiting],
  ["cannot be reached", () => ({ ...down(), cause: "unreachable" })],
])(
  "while the webhook %s, 300 sessions cost a few attempts a minute, and then the question is first",
  async (_, webhook) => {
    const world = worldWith(webhook);
    await finish(world, 150);
    await ask(world, "question");
    await finish(world, 150, { status: "failed", agent: "other" });
    await world.advance("30m");
    expect(world.attempts.length).toBeLessThan(80);
    world.webhook = up;
    await world.advance("10m");
    expect(world.alerts.map(({ type }) => type).slice(0, 3)).toEqual(["needs_attention", "failed", "failed"]);
    expect(world.alerts).toHaveLength(301);
  },
);

test("one attempt is under way at a time while it fails, and many again once it works", async () => {
  const world = worldWith(down);
  await finish(world, 40);
  const counts = { now: 0, most: 0 };
  const slowly = (answer) => async () => {
    counts.most = Math.max(counts.most, ++counts.now);
    await new Promise(setImmediate);
    counts.now--;
    return answer();
  };
  world.webhook = slowly(down);
  await world.advance("5m");
  expect(counts.most).toBe(1);
  world.webhook = slowly(up);
  await world.advance("1m");
  expect(counts.most).toBe(16);
});

test.each([1, 3])("%i questions that always draw a 5xx block nobody, also hours later", async (count) => {
  const world = worldWith((alert) => (alert.text.startsWith("bad") ? down() : up()));
  for (let n = 0; n < count; n++) await ask(world, `bad ${n}`);
  await finish(world, 20);
  await world.advance("15s");
  expect(world.alerts).toHaveLength(20);
  await world.advance("2h");
  await ask(world, "good");
  await world.advance("10m");
  await finish(world, 1, { message: "late" });
  expect(texts(world).slice(20)).toEqual(["good", "late"]);
  expect(world.attempts.length).toBeLessThan(400);
});

test("whatever the webhook does for a while, each open question and each failure arrives once, in order", async () => {
  const step = fc.oneof(
    fc.record({ status: fc.constantFrom("needs_attention", "failed", "completed", "working"), session: fc.nat(3) }),
    fc.record({ webhook: fc.constantFrom(up, down, limiting, refusing) }),
    fc.record({ wait: fc.constantFrom(100, 3000, 70_000) }),
    fc.constant({ restart: true }),
  );
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 25, size: "max" }),
    fc.boolean(),
    async (steps, phone) => {
      const world = worldWith(up, phone ? { WEBHOOK_FORMAT: "ntfy" } : {});
      const failures = [];
      for (const [n, { status, session, webhook, wait, restart }] of steps.entries()) {
        if (status) await world.report({ status, sessionId: `s${session}`, message: `${n}` });
        if (status === "failed") failures.push(`${n}`);
        if (wait) await world.advance(wait);
        if (restart) await world.restart();
        world.webhook = webhook ?? world.webhook;
      }
      world.webhook = up;
      await world.advance("62m");
      await world.engine.sendTestAlert("MB16", new AbortController().signal);

      const rang = world.alerts.filter(({ silent, summary }) => !silent && !summary).map(({ text }) => text);
      const open = world.sessions().filter(({ status }) => status === "needs_attention");
      expect(rang).toEqual(expect.arrayContaining(open.map(({ message }) => message)));
      expect(new Set(rang).size).toBe(rang.length);
      const delivered = world.history({ action: "delivered", status: "failed" }).map(({ message }) => message);
      expect(delivered.sort()).toEqual(failures.sort());
      expect([world.engine.pendingAlerts, isFailing(world)]).toEqual([0, false]);
      if (phone || steps.some(({ webhook }) => webhook === refusing)) return;
      for (const { key } of world.sessions()) {
        const episodes = world.alerts
          .filter(({ session }) => session.key === key)
          .map(({ session }) => session.episode);
        expect(episodes).toEqual(episodes.toSorted((a, b) => a - b));
      }
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 60 });
});
