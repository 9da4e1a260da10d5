import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventually } from "../scripted-feed.ts";
import { makeCertificate } from "./certificates.ts";
import { BRIDGE_ID, ROOT, SIGNED } from "./fake-bridge.ts";
import { makeRoom, seen } from "./room.ts";

const failing = (hue, detail, remedy) =>
  eventually(() =>
    expect(hue.health()).toMatchObject({
      state: "failing",
      detail: expect.stringMatching(detail),
      remedy: expect.stringMatching(remedy),
    }),
  );
const recovers = (hue, light, colour) =>
  eventually(() => expect([seen(light), hue.health().state]).toEqual([colour, "ok"]));

describe.concurrent("trouble with the bridge", () => {
  test("fifty changes in a second against a 429 with an HTML body make few commands, and the last colour is right", async (context) => {
    const { desk, feed, start, bridge, warnings } = await makeRoom(context);
    const hue = await start();
    bridge.busyFor = 2;
    const began = performance.now();
    for (let change = 0; change < 49; change++) {
      feed.set("s1", ["working", "waiting", "completed"][change % 3]);
      await sleep(20);
    }
    feed.set("s1", "failed");
    const seconds = Math.ceil((performance.now() - began) / 1000);
    await recovers(hue, desk, "red");
    expect(bridge.commands.length).toBeLessThanOrEqual(4 * seconds + 1);
    expect(bridge.overruns).toBe(0);
    expect(warnings).toEqual([expect.stringMatching(/too busy \(HTTP 429\)\. AgentBeacon slows down/)]);
  });

  test("a 429 shows in the health while it lasts", async (context) => {
    const { feed, start, bridge } = await makeRoom(context);
    bridge.busyFor = 1000;
    feed.set("s1", "failed");
    const hue = await start();
    await failing(hue, /429/, /another app/);
    bridge.busyFor = 0;
  });

  test("an absent bridge is logged once, and on its return the lamp shows only the newest state", async (context) => {
    const { desk, feed, start, bridge, warnings } = await makeRoom(context);
    const before = structuredClone(desk);
    feed.set("s1", "working");
    const hue = await start();
    await recovers(hue, desk, "blue");
    await bridge.stop();
    feed.set("s1", "completed");
    await failing(hue, /Cannot reach/, /power/);
    feed.set("s1", "failed");
    await sleep(400);
    await bridge.start();
    await recovers(hue, desk, "red");
    expect(bridge.commands).toHaveLength(2);
    expect(warnings).toHaveLength(1);
    await hue.stop();
    expect(desk).toEqual(before);
  });

  test("a light that could not be put back at the stop goes back at the next start", async (context) => {
    const { desk, feed, start, bridge, use } = await makeRoom(context);
    const before = structuredClone(desk);
    feed.set("s1", "failed");
    const hue = await start();
    await recovers(hue, desk, "red");
    await bridge.stop();
    await hue.stop();
    await use();
    await bridge.start();
    await start();
    await eventually(() => expect(desk).toEqual(before));
  });

  test("a revoked key is logged once, without the key", async (context) => {
    const { desk, feed, start, bridge, warnings } = await makeRoom(context);
    bridge.keys.clear();
    feed.set("s1", "failed");
    const hue = await start();
    await failing(hue, /no longer accepts/, /hue pair/);
    await eventually(() => expect(bridge.requests.length).toBeGreaterThan(1));
    bridge.keys.add("the-key");
    await recovers(hue, desk, "red");
    expect(warnings).toEqual([expect.not.stringContaining("the-key")]);
  });

  test("a deleted light is named, and the others go on", async (context) => {
    const { desk, feed, start, bridge, warnings, use } = await makeRoom(context);
    const shelf = bridge.addLight("Shelf");
    bridge.eventDelayMs = 600_000;
    await use(shelf, desk);
    feed.set("s1", "working");
    const hue = await start();
    await recovers(hue, desk, "blue");
    bridge.remove(shelf);
    feed.set("s1", "failed");
    await failing(hue, /"Shelf" is no longer on the bridge/, /hue use/);
    await use(desk);
    await recovers(hue, desk, "red");
    expect(warnings).toHaveLength(1);
  });

  test("an error inside a success is not taken for success, on the way there or back", async (context) => {
    const { desk, feed, start, bridge, warnings } = await makeRoom(context);
    const before = structuredClone(desk);
    bridge.outOfReach.add(desk);
    feed.set("s1", "failed");
    const hue = await start();
    await failing(hue, /"Desk".*communication issues/, /has power/);
    bridge.outOfReach.clear();
    await recovers(hue, desk, "red");
    bridge.outOfReach.add(desk);
    feed.remove("s1");
    await failing(hue, /communication issues/, /has power/);
    bridge.outOfReach.clear();
    await eventually(() => expect(desk).toEqual(before));
    expect(warnings).toHaveLength(1);
  });

  for (const [what, certificate, pinned, detail] of [
    ["signed by nobody", () => makeCertificate(BRIDGE_ID), false, /not signed by Hue/],
    ["of another bridge", () => makeCertificate("001788fffe999999", ROOT), false, /that of bridge 001788fffe999999/],
    ["other than the pinned one", () => makeCertificate(BRIDGE_ID, ROOT), true, /not the pinned one/],
  ]) {
    test(`a certificate ${what} is sent no request, and so no key`, async (context) => {
      const { desk, feed, start, bridge, warnings, usePinned } = await makeRoom(context);
      if (pinned) await usePinned(desk);
      bridge.present(certificate());
      feed.set("s1", "failed");
      const hue = await start();
      await failing(hue, detail, /hue pair/);
      expect(bridge.requests).toEqual([]);
      bridge.present(SIGNED);
      await recovers(hue, desk, "red");
      expect(warnings).toHaveLength(1);
    });
  }

  test("a damaged or newer file is named, never quoted, and stops nothing", async (context) => {
    const { desk, feed, start, files, use, warnings } = await makeRoom(context);
    writeFileSync(files.setup.path, '{"key": the-key');
    feed.set("s1", "failed");
    const hue = await start();
    expect(hue.health()).toMatchObject({ state: "failing", detail: expect.stringMatching(/bridge\.json is damaged/) });
    writeFileSync(files.setup.path, '{"v":2}');
    await eventually(() => expect(hue.health().detail).toMatch(/newer AgentBeacon/));
    await use(desk);
    await recovers(hue, desk, "red");
    expect(warnings.join()).not.toContain("the-key");
  });
});
