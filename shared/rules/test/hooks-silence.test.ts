import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const prompt = (sessionId, attended) => ({ kind: "prompt", task: "Fix checkout", sessionId, attended });
const BUILDING = { kind: "turn_ended", background: [{ id: "b", type: "shell" }] };
const flags = (world) => world.sessions().map(({ status, stale }) => (stale ? "stale" : status));

describe("a session that says nothing", () => {
  test("goes stale after 20 minutes with one alert, and any word revives it", async () => {
    const world = createWorld();
    await world.observe(prompt("s1", true));
    await world.advance("19m");
    await world.observe({ kind: "activity", actor: "a" });
    await world.advance("19m");
    expect(flags(world)).toEqual(["working"]);
    await world.advance("1h");
    expect(world.alerts).toMatchObject([{ type: "stale", text: "No word for 20m. Task: Fix checkout" }]);
    await world.observe({ kind: "activity" });
    expect([flags(world), world.alerts.length]).toEqual([["working"], 1]);
  });

  test("is not blamed for the time that the gateway was down", async () => {
    const world = createWorld();
    await world.observe(prompt("s1", false));
    await world.restart(() => world.advance("1h"));
    await world.advance("15s");
    await world.observe({ kind: "activity" });
    expect([flags(world), world.alerts]).toEqual([["working"], []]);
  });
});

describe("a closed lid", () => {
  async function sleep(world, span) {
    world.asleep.add("MB16");
    await world.advance(span);
  }

  test("for an hour makes busy sessions stale and then live again, with no alert", async () => {
    const world = createWorld();
    await world.observe([prompt("s1", true), prompt("s2", true), { ...BUILDING, sessionId: "s2" }]);
    await sleep(world, "1h");
    expect(flags(world)).toEqual(["stale", "stale"]);
    world.asleep.clear();
    await world.advance("5m");
    expect([flags(world), world.alerts]).toEqual([["working", "waiting"], []]);
  });

  test("over unattended work is one alert for the machine, and leaves other machines alone", async () => {
    const world = createWorld();
    await world.observe(["s1", "s2", "s3"].map((id) => prompt(id, id === "s3")));
    await world.observe(prompt("s4", false), "Studio");
    await sleep(world, "10m");
    expect(flags(world)).toEqual(["working", "stale", "stale", "stale"]);
    expect(world.alerts).toMatchObject([{ title: "MB16 went silent", text: expect.stringContaining("2 unattended") }]);
  });

  test("overnight does not count against a run's deadline", async () => {
    const world = createWorld();
    await world.observe(prompt("s1", false));
    await sleep(world, "10h");
    expect(flags(world)).toEqual([]);
    world.asleep.clear();
    await world.observe({ kind: "activity" });
    await world.advance("5m");
    expect([flags(world), world.alerts.map(({ type }) => type)]).toEqual([["working"], ["stale"]]);
  });

  test("leaves a dialog and a result as they are", async () => {
    const world = createWorld();
    await world.observe([
      { kind: "blocked", reason: "question" },
      { kind: "turn_ended", sessionId: "s2" },
    ]);
    await sleep(world, "1h");
    expect(flags(world)).toEqual(["needs_attention", "completed"]);
  });

  test("is not suspected of a courier that has said goodbye", async () => {
    const world = createWorld();
    await world.observe({ kind: "declared", declaration: { status: "working" } });
    await world.batch({ final: true });
    await sleep(world, "10m");
    expect([flags(world), world.alerts]).toEqual([["working"], []]);
  });
});

test("finished, acknowledged and stale sessions leave in time, and an unanswered dialog or failure never does", async () => {
  const world = createWorld();
  const kinds = ["prompt", "turn_ended", "interrupted", "turn_failed", "blocked"];
  await world.observe(kinds.map((kind) => ({ kind, sessionId: kind, reason: "question", attended: true })));
  const left = [];
  world.engine.on("left", ({ key }) => left.push(key.split(":")[2]));
  await world.advance("6h");
  expect(left).toEqual(["interrupted", "turn_ended", "prompt"]);
  expect(flags(world)).toEqual(["needs_attention", "failed"]);
});
