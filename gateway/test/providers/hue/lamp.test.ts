import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventually } from "../scripted-feed.ts";
import { makeRoom, seen } from "./room.ts";

const breaths = (bridge) => bridge.commands.filter(({ put }) => put.alert).length;
const shows = (light, colour) => eventually(() => expect(seen(light)).toBe(colour));

describe.concurrent("a lamp", () => {
  test("that was off, with warm white at 100% remembered, indications and goes back exactly", async (context) => {
    const { desk, feed, start, bridge, warnings } = await makeRoom(context);
    const before = structuredClone(desk);
    await start();
    feed.set("s1", "working");
    await shows(desk, "blue");
    feed.set("s1", "needs_attention");
    await shows(desk, "amber");
    feed.set("s1", "needs_attention", { acknowledged: true });
    await eventually(() => expect(desk).toEqual(before));
    expect(bridge.commands.at(-1).put).toEqual({ on: { on: false } });
    expect(warnings).toEqual([]);
  });

  test("shows the most urgent session, and nothing for a stale one", async (context) => {
    const { desk, feed, start } = await makeRoom(context);
    feed.set("stale", "working", { stale: true });
    for (const status of ["waiting", "completed", "failed", "needs_attention"]) feed.set(status, status);
    await start();
    for (const [status, colour] of Object.entries({
      needs_attention: "amber",
      failed: "red",
      completed: "green",
      waiting: "violet",
    })) {
      await shows(desk, colour);
      feed.remove(status);
    }
    await shows(desk, "off");
  });

  test("breathes once for each new question, and not again after a restart", async (context) => {
    const { desk, feed, start, bridge } = await makeRoom(context);
    const first = await start();
    feed.set("s1", "needs_attention");
    await eventually(() => expect(breaths(bridge)).toBe(1));
    feed.set("s2", "needs_attention");
    await eventually(() => expect(breaths(bridge)).toBe(2));
    await first.stop();
    expect(seen(desk)).toBe("off");
    await start();
    await shows(desk, "amber");
    await sleep(300);
    expect(breaths(bridge)).toBe(2);
  });

  test("goes from completed to the work that goes on, and lets go of an old failure, with no new report", async (context) => {
    const times = { AGENTBEACON_HUE_COMPLETED_FOR: "1s", AGENTBEACON_HUE_FAILED_FOR: "1s" };
    const { desk, feed, start } = await makeRoom(context, times);
    await start();
    feed.set("s1", "working");
    await shows(desk, "blue");
    feed.set("s2", "completed");
    await shows(desk, "green");
    await shows(desk, "blue");
    feed.remove("s2");
    // It was spooled for an hour, and still gets its turn.
    feed.set("s1", "failed", { since: new Date(Date.now() - 3_600_000).toISOString() });
    await shows(desk, "red");
    await shows(desk, "off");
  });

  test("stays dark in quiet hours, and shows what is open when they end", async (context) => {
    const { desk, feed, start } = await makeRoom(context);
    feed.set("s1", "needs_attention");
    await start();
    await shows(desk, "amber");
    feed.beat(true);
    await shows(desk, "off");
    feed.beat(false);
    await shows(desk, "amber");
  });

  test("of each model in a room shows what it can, and goes back, within the rate limit", async (context) => {
    const { feed, start, bridge, use, warnings } = await makeRoom(context);
    const lights = ["old colour", "strip", "strip", "ambiance", "white", "plug"].map((model) =>
      bridge.addLight(model, model),
    );
    const [old, rainbow, candle, ambiance, white, plug] = lights;
    const points = [0.2, 0.6].map((x) => ({ color: { xy: { x, y: 0.3 } } }));
    bridge.change(old, { on: { on: true }, dimming: { brightness: 33 }, color: { xy: { x: 0.5, y: 0.3 } } });
    bridge.change(rainbow, { on: { on: true }, gradient: { points } });
    bridge.change(candle, { on: { on: true }, effects: { effect: "candle" } });
    const before = structuredClone(lights);
    await use(bridge.addGroup("room", "Study", lights));
    feed.set("s1", "completed");
    const hue = await start();
    await shows(plug, "white");

    expect([rainbow, candle].map(seen)).toEqual(["green", "green"]);
    expect(candle.effects.status).toBe("no_effect");
    // The first colour bulbs have no true green: this is on the edge from their green to their blue.
    expect((old.color.xy.y - 0.04) / (old.color.xy.x - 0.167)).toBeCloseTo((0.518 - 0.04) / (0.409 - 0.167), 2);
    expect([ambiance, white].map(({ dimming }) => Math.round(dimming.brightness))).toEqual([45, 45]);
    await hue.stop();
    expect(lights).toEqual(before);
    expect([bridge.overruns, warnings]).toEqual([0, []]);
  });

  test("tied to a machine or a project shows only those, also inside a chosen zone", async (context) => {
    const { desk, feed, start, bridge, use } = await makeRoom(context);
    const [shelf, hall] = [bridge.addLight("Shelf"), bridge.addLight("Hall")];
    await use(
      { ...desk, machine: "studio" },
      { ...shelf, project: "Shop" },
      bridge.addGroup("zone", "All", [desk, shelf, hall]),
    );
    feed.set("s1", "working", { machine: "Studio" });
    feed.set("s2", "completed", { project: "shop" });
    feed.set("s3", "failed");
    await start();
    await eventually(() => expect([desk, shelf, hall].map(seen)).toEqual(["blue", "green", "red"]));
  });

  test("is picked up when chosen or added to the room, and given back when dropped, with no restart", async (context) => {
    const { desk, feed, start, bridge, use, files } = await makeRoom(context);
    await files.setup.remove();
    feed.set("s1", "failed");
    const hue = await start();
    expect(hue.health().state).toBe("off");
    await use(desk);
    await shows(desk, "red");
    const [shelf, added] = [bridge.addLight("Shelf"), bridge.addLight("New")];
    const study = bridge.addGroup("room", "Study", [shelf]);
    await use(study);
    await eventually(() => expect([desk, shelf].map(seen)).toEqual(["off", "red"]));
    bridge.join(study, added);
    await shows(added, "red");
    expect(hue.health()).toEqual({ name: "hue", state: "ok", detail: "Showing on Study." });
  });

  for (const [events, eventDelayMs] of [
    ["at once", 0],
    ["never", 600_000],
  ]) {
    test(`changed by hand stays theirs until the next alert, when the bridge tells of it ${events}`, async (context) => {
      const { desk, feed, start, bridge, files } = await makeRoom(context);
      bridge.eventDelayMs = eventDelayMs;
      await start();
      feed.set("s1", "working");
      await shows(desk, "blue");
      bridge.change(desk, { dimming: { brightness: 70 }, color_temperature: { mirek: 200 } });
      const theirs = structuredClone(desk);
      feed.set("s1", "waiting");
      await eventually(() => expect(files.lamps.read().lamps[desk.id].theirs).toBe(true));
      feed.set("s1", "working");
      await sleep(300);
      expect(bridge.commands).toHaveLength(1);

      feed.set("s1", "failed");
      await shows(desk, "red");
      feed.remove("s1");
      await eventually(() => expect(desk).toEqual(theirs));
    });
  }

  test("switched off by hand stays off, and has its own colour when next switched on", async (context) => {
    const { desk, feed, start, bridge, files } = await makeRoom(context);
    bridge.change(desk, { on: { on: true } });
    const before = structuredClone(desk);
    feed.set("s1", "failed");
    const first = await start();
    await shows(desk, "red");
    bridge.change(desk, { on: { on: false } });
    await eventually(() => expect(files.lamps.read().lamps[desk.id].theirs).toBe(true));
    await first.stop();
    await start();
    await sleep(300);
    expect([seen(desk), bridge.commands.length]).toEqual(["off", 1]);
    bridge.change(desk, { on: { on: true } });
    await eventually(() => expect(desk).toEqual(before));
  });

  test("does not take late news of its own commands for the person's hand", async (context) => {
    const { desk, feed, start, bridge } = await makeRoom(context);
    bridge.eventDelayMs = 300;
    await start();
    for (const [status, colour] of [
      ["working", "blue"],
      ["waiting", "violet"],
      ["working", "blue"],
      ["waiting", "violet"],
    ]) {
      feed.set("s1", status);
      await shows(desk, colour);
    }
    await sleep(400);
    feed.remove("s1");
    await shows(desk, "off");
  });
});
