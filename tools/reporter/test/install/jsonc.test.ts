import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJsonc, patchJsonc } from "../../src/install/jsonc.ts";

const key = fc.constantFrom("a", "b", "hooks", 'say "//"');
const { table } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(1, null, "x, /* y */"), tie("list"), tie("table")),
  list: fc.array(tie("value"), { maxLength: 3 }),
  table: fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
}));
const gaps = fc.infiniteStream(fc.constantFrom("", " ", "\n  ", "\r\n\t", " // a, }\n", "/* ], */", "/* b\n c */ "));

function scatter(value, gap: () => string): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const list = Array.isArray(value);
  const items = Object.entries(value).map(
    ([name, item]) => gap() + (list ? "" : `${JSON.stringify(name)}:`) + scatter(item, gap) + gap(),
  );
  const trailing = items.length > 0 && gap() === " " ? "," : "";
  return `${list ? "[" : "{"}${items.join(",")}${trailing}${gap()}${list ? "]" : "}"}`;
}

test("any change to any layout of comments and commas gives the wanted settings", () => {
  fc.assert(
    fc.property(table, table, gaps, (present, wanted, stream) => {
      const text = scatter(present, () => stream.next().value);
      expect(parseJsonc(patchJsonc(text, wanted))).toEqual(wanted);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("adding a key and taking it out again keeps every comment", () => {
  const comments = (text) => text.match(/\/\/ a, }|\/\* ], \*\/|\/\* b/g);
  fc.assert(
    fc.property(table, gaps, (present, stream) => {
      const text = scatter(present, () => stream.next().value);
      const added = patchJsonc(text, { ...present, ours: [1] });
      expect(comments(patchJsonc(added, present))).toEqual(comments(text));
    }),
    { seed: 5, numRuns: 300 },
  );
});

test("strict JSON stays strict, and as its own program would print it", () => {
  const print = (value) => `${JSON.stringify(value, null, 4)}\n`;
  const present = { big: 1, list: [], servers: { docs: { args: ["x"] } } };
  const wanted = { big: 1, list: ["rule"], servers: { ...present.servers, ours: { args: ["y"] } }, hooks: {} };
  expect(patchJsonc(print(present), wanted)).toBe(print(wanted));
  expect(patchJsonc(print(wanted), present)).toBe(print(present));
});

test("a number that JavaScript cannot hold is left as written", () => {
  const text = '{ "id": 12345678901234567890, "ratio": 1.0 }';
  expect(patchJsonc(text, { ...parseJsonc(text), ours: 1 })).toBe(text.replace(" }", ', "ours": 1 }'));
});
