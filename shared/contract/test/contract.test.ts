import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cutText,
  cutToFit,
  encodePart,
  formatDuration,
  keyOfTopic,
  parseDuration,
  parseInput,
  reportSchema,
  sessionKey,
  sessionTopic,
  utf8Bytes,
} from "../src/index.ts";

const seeded = { seed: 1, numRuns: 300 };
const read = (report) => parseInput(reportSchema, report);

test.each([
  ["90s", 90_000],
  ["30m", 1_800_000],
  ["1h30m", 5_400_000],
  [" 1H 30M ", 5_400_000],
  ["20 minutes", 1_200_000],
  ["45", 45_000],
  ["0", 0],
  ["", null],
  ["-5m", null],
  ["5 months", null],
  ["1h30", null],
  ["soon", null],
])("the duration %j is %s ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test("a duration is shown as exactly as a glance needs", () => {
  expect([-5, 45e3, 12.5 * 60e3, 90 * 60e3, 2 * 36e5, 76 * 36e5].map(formatDuration)).toEqual([
    "0s",
    "45s",
    "12m",
    "1h 30m",
    "2h",
    "3d 4h",
  ]);
});

test("a key and its topic carry no wildcard, separator or other byte that is unsafe", () => {
  const key = sessionKey({ machine: "MB16", agent: "a/b", sessionId: "#+:é %" });
  expect(key).toBe("MB16:a%2Fb:%23%2B%3A%C3%A9%20%25");
  expect(sessionTopic(key)).toBe("agentbeacon/v1/sessions/MB16/a%2Fb/%23%2B%3A%C3%A9%20%25");
  expect(keyOfTopic(sessionTopic(key))).toBe(key);
});

test("different ids never share a key part, and none is over 96 bytes", () => {
  const id = fc.string({ unit: "grapheme", maxLength: 80 });
  fc.assert(
    fc.property(id, id, id, (shared, a, b) => {
      const [first, second] = [encodePart(shared + a), encodePart(shared + b)];
      expect(first).toMatch(/^([\w.-]|%[0-9A-F]{2})*(~[0-9a-f]{16})?$/);
      expect(first.length).toBeLessThanOrEqual(96);
      expect(first === second).toBe(a === b);
    }),
    seeded,
  );
});

test("a text is cut between whole characters, within its budget", () => {
  expect(cutText("ab👨‍👩‍👧cd", 6)).toBe("ab…");
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 60 }), fc.nat(80), (text, bytes) => {
      const cut = cutToFit(text, bytes, utf8Bytes);
      expect(utf8Bytes(cut)).toBeLessThanOrEqual(bytes);
      expect(cut.isWellFormed() && text.startsWith(cut.replace(/…$/, ""))).toBe(true);
    }),
    seeded,
  );
});

test("a report is read as people and models write it", () => {
  const report = read({
    status: " Needs Attention",
    sessionId: 42,
    project: null,
    task: "",
    machine: "other",
    extra: 1,
  });
  expect(JSON.parse(JSON.stringify(report))).toEqual({ status: "needs_attention", sessionId: "42" });
  expect(read({ status: "needs-attention" }).status).toBe("needs_attention");
});

test.each(["2030-01-02T03:04:05Z", "2030-01-02 03:04:05+00:00", "2030-01-02T04:04:05+0100"])(
  "the time %s is read",
  (at) => {
    expect(Date.parse(read({ status: "working", at }).at)).toBe(Date.UTC(2030, 0, 2, 3, 4, 5));
  },
);

test("a message loses what a terminal would obey, and keeps its lines", () => {
  expect(read({ status: "failed", message: "\x1b[31mred\x1b[0m\r\nnext\0\ud800" }).message).toBe("red\nnext\ufffd");
});

test.each([
  [{}, /^status: is required: one of needs_attention, failed/],
  [{ status: "done" }, /^status: "done" is not one of needs_attention/],
  [{ status: "working", message: {} }, /^message: must be text/],
  [{ status: "working", at: "yesterday" }, /^at: must be an ISO time/],
  [{ status: "waiting", wait: "20m" }, /^wait: must be an object/],
  [{ status: "waiting", wait: { onDeadline: "completed" } }, /^wait\.onDeadline: /],
  [{ status: "working", sessionId: "x".repeat(1025) }, /^sessionId: is over the limit of 1024/],
  [[], /must be a JSON object/],
])("a wrong report names the field at fault: case %#", (report, message) => {
  expect(() => read(report)).toThrow(message);
});
