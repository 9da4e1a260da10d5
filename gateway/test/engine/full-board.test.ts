import { LIMITS, parseInput, reportSchema } from "@agentbeacon/contract";
import { expect, test, vi } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { PublishQueue } from "../../src/providers/mqtt/publish-queue.ts";

const FULL = LIMITS.sessionsPerMachine;
const ask = { status: "needs_attention" };
const dialog = { kind: "blocked", reason: "permission" };
const unheard = { NOTIFY_NEEDS_ATTENTION: false, NOTIFY_FAILED: false };
const idsOn = (world) => world.sessions().map(({ sessionId }) => sessionId);

function flood(world, fields: (n: number) => object, count = FULL + 10) {
  const reports = Array.from({ length: count }, (_, n) => ({ agent: "script", sessionId: `j${n}`, ...fields(n) }));
  return Promise.allSettled(reports.map((report) => world.engine.report("MB16", parseInput(reportSchema, report))));
}

test.each(["needs_attention", "failed"])(
  "a flood of %s takes no place from others, earlier or later",
  async (status) => {
    const world = createWorld(unheard);
    await world.report({ ...ask, agent: "codex", sessionId: "other agent" });
    await world.report({ ...ask, agent: "script", sessionId: "same agent" });
    await world.report({ status: "waiting", agent: "script", project: "shop", sessionId: "other project" });
    await flood(world, () => ({ status }));
    await world.restart();
    await world.report({ ...ask, agent: "codex", sessionId: "asks later" });
    await world.report({ status: "working", agent: "gemini", sessionId: "works later" });
    await world.observe({ ...dialog, agent: "script", sessionId: "dialog" });
    await flood(world, (n) => ({ status, sessionId: `k${n}` }), 10);
    expect(idsOn(world)).toHaveLength(FULL);
    expect(idsOn(world)).toEqual(
      expect.arrayContaining(["other agent", "same agent", "other project", "asks later", "works later", "dialog"]),
    );
  },
);

test("a flood under ever new names does not make a real agent the one that pays", async () => {
  const world = createWorld(unheard);
  for (const sessionId of ["first", "second"]) await world.report({ ...ask, agent: "codex", sessionId });
  await flood(world, (n) => ({ ...ask, agent: `script-${n}` }));
  await world.report({ ...ask, agent: "gemini", sessionId: "later" });
  expect(idsOn(world)).toEqual(expect.arrayContaining(["first", "second", "later"]));
});

test("a flood of dialogs does not push off a question that the same agent reported before it", async () => {
  const world = createWorld(unheard);
  await world.report({ ...ask, agent: "codex", sessionId: "first" });
  const dialogs = Array.from({ length: FULL }, (_, seq) => ({
    ...dialog,
    seq,
    at: 1,
    agent: "codex",
    sessionId: `j${seq}`,
  }));
  while (dialogs.length > 0)
    await world.batch({ sentAt: 1, observations: dialogs.splice(0, LIMITS.observationsPerBatch) });
  await world.report({ status: "working", agent: "gemini" });
  expect(idsOn(world)).toHaveLength(FULL);
  expect(idsOn(world)).toContain("first");
});

test("a report that gets no place is refused and leaves no trace, and a failed commit frees no place", async () => {
  const world = createWorld(unheard);
  const answers = await flood(world, (n) => ({ ...ask, id: `report-${n}` }), FULL + 1);
  expect(answers.at(-1)).toMatchObject({ reason: { code: "board_full" } });
  expect(world.history({ key: `MB16:script:j${FULL}` })).toEqual([]);
  const declared = { kind: "declared", agent: "script", sessionId: "spooled", declaration: { status: "working" } };
  await expect(world.observe(declared)).rejects.toThrow("is full");

  const write = world.database.write.bind(world.database);
  vi.spyOn(world.database, "write").mockImplementationOnce((work) =>
    write(() => {
      work();
      throw new Error("the commit failed");
    }),
  );
  await expect(world.report({ ...ask, sessionId: "unstored" })).rejects.toThrow("the commit failed");
  await world.report({ ...ask, sessionId: "unstored" });
  expect(idsOn(world)).toHaveLength(FULL);

  const evicted = { ...ask, agent: "script", sessionId: `j${FULL - 1}`, id: `report-${FULL - 1}` };
  expect((await world.report(evicted)).note).toContain("has left the board");
});

test("another agent's question does not wait for the phone behind a flood of questions", async () => {
  const world = createWorld();
  await flood(world, (n) => ({ ...ask, ...(n === 99 && { agent: "codex" }) }), 100);
  await world.advance(0);
  expect(world.alerts.findIndex(({ session }) => session.agent === "codex")).toBeLessThan(20);
});

test("a subscriber that falls behind misses a flood's alerts, and not the question before it", () => {
  const queue = new PublishQueue();
  const alert = (source: string) => ({ topic: "alerts", payload: source, retain: false, source });
  queue.push(alert("question"));
  for (let n = 0; n < 5000; n++) queue.push(alert("flood"));
  const sent = queue.take(Number.POSITIVE_INFINITY);
  expect(sent[0].payload).toBe("question");
  expect(sent.length).toBeLessThan(5000);
});
