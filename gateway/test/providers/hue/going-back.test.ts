import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { nextStep, UNTOUCHED } from "../../../src/providers/hue/lamp.ts";
import { readHueSettings } from "../../../src/providers/hue/settings.ts";
import { eventually } from "../scripted-feed.ts";
import { applyPut, makeLight } from "./fake-lights.ts";
import { makeRoom, seen } from "./room.ts";

const shows = (light, colour) => eventually(() => expect(seen(light)).toBe(colour));
const sent = (bridge) => bridge.commands.map(({ put }) => (put.alert ? "breathe" : put.on?.on ? "on" : "off"));
const ON = { on: { on: true } };

describe.concurrent("a bulb that obeys although the bridge warns of each command", () => {
  for (const model of ["colour", "white"]) {
    test(`breathes once, goes back off, and is no fault (${model})`, async (context) => {
      const { feed, start, bridge, use, warnings } = await makeRoom(context);
      const bulb = bridge.addLight("Bulb", model);
      const before = structuredClone(bulb);
      bridge.doubted.add(bulb);
      await use(bulb);
      feed.set("s1", "needs_attention");
      const hue = await start();
      await eventually(() => expect(sent(bridge)).toEqual(["on", "breathe"]));
      expect(hue.health().state).toBe("ok");
      await hue.stop();
      expect(bulb).toEqual(before);
      expect(sent(bridge).filter((command) => command !== "on")).toEqual(["breathe", "off"]);
      expect(warnings).toEqual([]);
    });
  }

  test("stays off when it is switched off by hand", async (context) => {
    const { desk, feed, start, bridge, files } = await makeRoom(context);
    bridge.doubted.add(desk);
    feed.set("s1", "needs_attention");
    await start();
    await eventually(() => expect(sent(bridge)).toEqual(["on", "breathe"]));
    bridge.change(desk, { on: { on: false } });
    await eventually(() => expect(files.lamps.read().lamps[desk.id].theirs).toBe(true));
    expect(seen(desk)).toBe("off");
  });

  test("is sent its colour again when the bridge hears it again, in case it had no power", async (context) => {
    const { desk, feed, start, bridge } = await makeRoom(context);
    bridge.doubted.add(desk);
    feed.set("s1", "needs_attention");
    await start();
    await eventually(() => expect(sent(bridge)).toEqual(["on", "breathe"]));
    bridge.doubted.clear();
    bridge.reconnect(desk);
    await eventually(() => expect(sent(bridge)).toEqual(["on", "breathe", "on"]));
    expect(seen(desk)).toBe("amber");
  });
});

describe.concurrent("an effect", () => {
  for (const [what, parameters, hasOldField] of [
    ["colour", { color: { xy: { x: 0.35, y: 0.15 } }, speed: 0.8 }, true],
    ["white", { color_temperature: { mirek: 400 }, speed: 0 }, true],
    ["colour, on a bridge that has only effects_v2,", { color: { xy: { x: 0.35, y: 0.15 } } }, false],
  ]) {
    test(`with its own ${what} and speed comes back as it was`, async (context) => {
      const { feed, start, bridge, use } = await makeRoom(context);
      const bulb = bridge.addLight("Bulb", "new colour");
      if (!hasOldField) delete bulb.effects;
      bridge.change(bulb, { ...ON, effects_v2: { action: { effect: "fire", parameters } } });
      const before = structuredClone(bulb);
      await use(bulb);
      feed.set("s1", "failed");
      const hue = await start();
      await shows(bulb, "red");
      expect(bulb.effects_v2.status.effect).toBe("no_effect");
      await hue.stop();
      expect(bulb).toEqual(before);
    });
  }

  test("that the first release saved, without parameters, comes back", async (context) => {
    const { start, bridge, use, files } = await makeRoom(context);
    const bulb = bridge.addLight("Bulb", "new colour");
    const red = { x: 0.6, y: 0.3 };
    bridge.change(bulb, { ...ON, color: { xy: red } });
    await use(bulb);
    const shown = { on: true, brightness: 100, xy: red, mirek: null, gradient: null, effect: null };
    const hold = { before: { ...shown, xy: { x: 0.4573, y: 0.41 }, mirek: 366, effect: "candle" }, shown, prior: null };
    const mark = { episode: 0, since: "" };
    const lamps = { [bulb.id]: { hold, theirs: false, alerted: mark, asked: mark } };
    writeFileSync(files.lamps.path, JSON.stringify({ v: 1, lamps }));
    await start();
    await eventually(() => expect([seen(bulb), bulb.effects_v2.status.effect]).toEqual(["white", "candle"]));
  });
});

describe.concurrent("a sunrise", () => {
  test("is not cut short by any status", () => {
    const bulb = makeLight("1", "Bulb", "new colour");
    applyPut(bulb, { ...ON, timed_effects: { effect: "sunrise" } });
    const mark = { episode: 1, since: "2030" };
    for (const status of ["working", "completed", "needs_attention"]) {
      const indication = { status, alerted: mark, asked: mark };
      expect(nextStep(UNTOUCHED, bulb, "unknown", indication, readHueSettings({}))).toEqual({ lamp: UNTOUCHED });
    }
  });

  test("that begins over a status takes the light; a question is shown after it, and then its last look", async (context) => {
    const { feed, start, bridge, use, files } = await makeRoom(context);
    const bulb = bridge.addLight("Bulb", "new colour");
    await use(bulb);
    feed.set("s1", "working");
    await start();
    await shows(bulb, "blue");
    bridge.change(bulb, { timed_effects: { effect: "sunrise" } });
    await eventually(() => expect(files.lamps.read().lamps[bulb.id]).toMatchObject({ theirs: true, hold: null }));
    const requests = bridge.requests.length;
    feed.set("s1", "needs_attention");
    await eventually(() => expect(bridge.requests.length).toBeGreaterThan(requests));

    const daylight = { dimming: { brightness: 100 }, color_temperature: { mirek: 200 } };
    bridge.change(bulb, { ...daylight, timed_effects: { effect: "no_effect" } });
    const risen = structuredClone(bulb);
    expect(bridge.commands).toHaveLength(1);
    await shows(bulb, "amber");
    feed.remove("s1");
    await eventually(() => expect(bulb).toEqual(risen));
  });
});
