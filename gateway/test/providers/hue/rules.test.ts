import { X509Certificate } from "node:crypto";
import { EventEmitter } from "node:events";
import { STATUSES } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { distance, fitToGamut, pointOf } from "../../../src/providers/hue/colour.ts";
import { discoverBridge } from "../../../src/providers/hue/discovery.ts";
import { indicationFor, isPast, NO_MARK } from "../../../src/providers/hue/indication.ts";
import { nextStep, UNTOUCHED } from "../../../src/providers/hue/lamp.ts";
import { parseBridgeAddress, parseFingerprint } from "../../../src/providers/hue/pairing.ts";
import { HUE_ROOTS } from "../../../src/providers/hue/roots.ts";
import { readHueSettings } from "../../../src/providers/hue/settings.ts";
import { applyPut, GAMUTS, makeLight } from "./fake-lights.ts";

const defaults = readHueSettings({});
const open = (...statuses) => statuses.map((status, episode) => ({ status, episode, since: "", beganAt: 0 }));
const shownAt = (now, sessions, settings = defaults) =>
  indicationFor(sessions, {}, settings, now).indication?.status ?? null;

test("the built-in roots are Hue's two published ones", () => {
  expect(HUE_ROOTS.map((pem) => new X509Certificate(pem).fingerprint256.replaceAll(":", ""))).toEqual([
    "F0BD8E6509E82F774D63BC009D5388C969FE3DCF7D6D541D6351B72B898D8ACF",
    "D8B89448B2AF8E1676185AC07219EE9DCBC8F01C122A026A2A4B7B5CFE0328B8",
  ]);
});

test("completed gives way after 30 s, and only to work; failed lets go after 15 min; a question never does", () => {
  expect([29_999, 30_000].map((now) => shownAt(now, open("completed", "working")))).toEqual(["completed", "working"]);
  expect(shownAt(1e9, open("completed", "waiting"))).toBe("completed");
  expect([899_999, 900_000].map((now) => shownAt(now, open("failed")))).toEqual(["failed", null]);
  expect(shownAt(1e9, open("needs_attention", "working"))).toBe("needs_attention");
  expect(shownAt(1e9, open("failed"), readHueSettings({ AGENTBEACON_HUE_FAILED_FOR: "0" }))).toBe("failed");
});

test("the alerts mode lights up only for what alerts", () => {
  const settings = readHueSettings({ AGENTBEACON_HUE_MODE: "Alerts" });
  const shown = STATUSES.map((status) => shownAt(0, open(status), settings));
  expect(shown).toEqual(["needs_attention", "failed", "completed", null, null]);
});

test("an alert from a fresh database is still news", () => {
  expect(isPast({ episode: 1, since: "2031" }, { episode: 812, since: "2030" })).toBe(true);
});

test("a colour is read however it is typed", () => {
  for (const typed of ["#FF0000", "ff0000", "#f00"])
    expect(readHueSettings({ AGENTBEACON_HUE_COLOUR_WORKING: typed }).colours.working.x).toBeCloseTo(0.7006, 3);
});

test.each([
  ["MODE", "loud"],
  ["COLOUR_FAILED", "000000"],
  ["COLOUR_FAILED", "reddish"],
  ["COLOR_FAILED", "ff0000"],
  ["BRIGHTNESS", "0"],
  ["COMPLETED_FOR", "soon"],
])("AGENTBEACON_HUE_%s=%s is refused by name", (name, value) => {
  expect(() => readHueSettings({ [`AGENTBEACON_HUE_${name}`]: value })).toThrow(`AGENTBEACON_HUE_${name}`);
});

test("any colour fits any gamut, and no corner would be nearer", () => {
  const area = (a, b, c) => Math.abs((b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y));
  const fits = fc.property(fc.integer({ min: 1, max: 0xffffff }), fc.constantFrom(GAMUTS.B, GAMUTS.C), (rgb, gamut) => {
    const { red, green, blue } = gamut;
    const wanted = pointOf(`#${rgb.toString(16).padStart(6, "0")}`);
    const fitted = fitToGamut(wanted, gamut);
    const parts = area(fitted, red, green) + area(fitted, green, blue) + area(fitted, blue, red);
    expect(parts).toBeCloseTo(area(red, green, blue), 3);
    for (const corner of [red, green, blue])
      expect(distance(wanted, fitted)).toBeLessThan(distance(wanted, corner) + 1e-4);
  });
  fc.assert(fits, { seed: 1 });
});

test("whichever commands are lost and wherever it crashes, a light ends as it was", () => {
  const turn = fc.record({
    status: fc.constantFrom(null, ...STATUSES),
    fate: fc.constantFrom("answered", "crash before sending", "crash after sending"),
  });
  const models = fc.constantFrom("colour", "old colour", "new colour", "strip", "ambiance", "white", "plug");
  const restored = fc.property(models, fc.boolean(), fc.array(turn, { maxLength: 12 }), (model, on, turns) => {
    const light = makeLight("1", "Desk", model);
    applyPut(light, { on: { on }, ...(model === "strip" && { effects: { effect: "fire" } }) });
    if (model === "new colour")
      applyPut(light, { effects_v2: { action: { effect: "fire", parameters: { speed: 1 } } } });
    const before = structuredClone(light);
    let [lamp, delivery] = [UNTOUCHED, "unknown"];
    for (const { status, fate } of [...turns, ...Array(3).fill({ status: null, fate: "answered" })]) {
      const indication = status && { status, alerted: NO_MARK, asked: NO_MARK };
      const step = nextStep(lamp, structuredClone(light), delivery, indication, defaults);
      lamp = step.lamp;
      if (!step.send) continue;
      if (fate !== "crash before sending") expect(applyPut(light, step.send.body)).toEqual([]);
      [lamp, delivery] = fate === "answered" ? [step.send.lampAfter, "accepted"] : [lamp, "unknown"];
    }
    expect(light).toEqual(before);
  });
  fc.assert(restored, { seed: 1, numRuns: 500 });
});

test("a bridge that is slow to report a command is waited for, not taken for the person", () => {
  const light = makeLight("1", "Desk", "colour");
  const indication = { status: "working", alerted: NO_MARK, asked: NO_MARK };
  const { lamp } = nextStep(UNTOUCHED, structuredClone(light), "unknown", indication, defaults);
  applyPut(light, { on: { on: true } });
  expect(nextStep(lamp, light, "fresh", indication, defaults)).toEqual({ lamp, unsettled: true });
});

test("an address and a fingerprint are read as people paste them", () => {
  expect(parseBridgeAddress(" http://192.0.2.7/ ")).toEqual({ host: "192.0.2.7", port: 443 });
  expect(parseBridgeAddress("Hue.local:8443")).toEqual({ host: "hue.local", port: 8443 });
  expect(parseBridgeAddress("2001:db8::7")).toEqual({ host: "2001:db8::7", port: 443 });
  expect(() => parseBridgeAddress("hue:port")).toThrow("--bridge");
  expect(parseFingerprint(`sha256 Fingerprint=${Array(32).fill("AB").join(":")}`)).toBe("ab".repeat(32));
  expect(() => parseFingerprint("abcd")).toThrow("64 hexadecimal");
});

/** Stands in for the network: nothing is sent. */
function finders(announced, service) {
  const mdns = Object.assign(new EventEmitter(), {
    destroy() {},
    query(name) {
      for (const address of announced) {
        const additionals = [
          { type: "SRV", name: `Hue Bridge.${name}`, data: { target: "hue.local", port: 443 } },
          { type: "SRV", name: "Printer._ipp._tcp.local", data: { target: "printer.local", port: 631 } },
          { type: "A", name: "hue.local", data: address },
        ];
        mdns.emit(
          "response",
          { answers: [{ type: "PTR", name, data: `Hue Bridge.${name}` }], additionals },
          { address },
        );
      }
    },
  });
  return { openMdns: async () => mdns, askService: async () => service, listenMs: 3 };
}

test("a bridge is found by mDNS, else by Hue's service, and otherwise the message says what was tried", async () => {
  const listing = () => Response.json([{ id: "001788fffe123456", internalipaddress: "192.0.2.9", port: 443 }]);
  expect(await discoverBridge(finders(["192.0.2.7"], listing()))).toEqual({ host: "192.0.2.7", port: 443 });
  expect(await discoverBridge(finders([], listing()))).toEqual({ host: "192.0.2.9", port: 443 });
  await expect(discoverBridge(finders(["192.0.2.7", "192.0.2.8"]))).rejects.toThrow("192.0.2.7, 192.0.2.8. Name one");
  await expect(discoverBridge(finders([], new Response("", { status: 429 })))).rejects.toThrow(/HTTP 429.*--bridge/);
});
