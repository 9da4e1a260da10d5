import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeStrings, encodeCall, encodeFrame, FRAME, FrameReader } from "../src/improv.ts";

const result = (...strings) => encodeFrame({ type: FRAME.result, data: encodeCall(4, strings) });

function readAll(bytes, size = bytes.length) {
  const reader = new FrameReader();
  const items = [];
  for (let at = 0; at < bytes.length; at += size) items.push(...reader.read(bytes.subarray(at, at + size)));
  return {
    results: items.filter((item) => typeof item !== "string").map(({ data }) => decodeStrings(data)),
    log: items.filter((item) => typeof item === "string" && item.trim()),
  };
}

test("a frame is the one in the protocol's example", () => {
  expect(encodeFrame({ type: FRAME.command, data: encodeCall(2, []) }).toString("hex")).toBe(
    "0a494d50524f560103020200e50a",
  );
});

test("frames and log lines come apart, whatever they hold and however they are split", () => {
  const strings = fc.array(
    fc.oneof(fc.string({ unit: "binary", maxLength: 12 }), fc.constantFrom("\n", "IMPROV\x01")),
    { maxLength: 4 },
  );
  const line = fc.constantFrom("I (312) wifi: joined Café\r\n", "IMPROVED\n", "IMPROV\n");
  fc.assert(
    fc.property(fc.array(fc.tuple(line, strings)), fc.integer({ min: 1, max: 40 }), (output, size) => {
      const bytes = Buffer.concat(output.flatMap(([text, fields]) => [Buffer.from(text), result(...fields)]));
      expect(readAll(bytes, size)).toEqual({
        log: output.map(([text]) => text),
        results: output.map(([, fields]) => fields),
      });
    }),
    { seed: 1 },
  );
});

test("a frame with a bad checksum, or cut short by a restart, does not take the next one with it", () => {
  const damaged = result("damaged");
  damaged[14] ^= 1;
  const bytes = Buffer.concat([damaged, result("cut short").subarray(0, 12), result("first"), result("second")]);
  expect(readAll(bytes).results).toEqual([["first"], ["second"]]);
});

test("a frame is found after noise that has no line break", () => {
  const bytes = Buffer.concat([Buffer.alloc(10_000, 0x80), result("found").subarray(1)]);
  expect(readAll(bytes, 7).results).toEqual([["found"]]);
});
