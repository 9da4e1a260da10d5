import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonPicker, MOST_ITEMS, TEXT_END_CHARS } from "../../src/run/json-picker.ts";

/** What is taken from the text when it comes in chunks of `size` bytes, or undefined if it is not whole. */
function pick(shape, text, size = 65_536) {
  const taken = [];
  const picker = new JsonPicker(shape, (picked) => taken.push(picked));
  const bytes = Buffer.from(`${text}\n`);
  for (let at = 0; at < bytes.length; at += size) picker.write(bytes, at, Math.min(at + size, bytes.length));
  return picker.isWhole ? taken : undefined;
}

function parsed(text) {
  try {
    return [JSON.parse(text)];
  } catch {
    return undefined;
  }
}

const texts = fc.string({ unit: fc.constantFrom(...'a修🚀"\\/\n\0u{]:,', "\ud800") });
const size = fc.integer({ min: 1, max: 20 });

test("with all of it wanted, an object is read as JSON.parse reads it, wherever the chunks break", () => {
  const object = fc.dictionary(texts, fc.oneof(texts, fc.jsonValue({ maxDepth: 3 })));
  const property = fc.property(object, fc.constantFrom(0, 2, "\t"), size, (value, indent, bytes) => {
    const text = JSON.stringify(value, null, indent).replaceAll("__proto__", "proto");
    expect(pick("all", text, bytes)).toEqual(parsed(text));
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test("what JSON.parse refuses is not whole", () => {
  const whole = '{"a":[1,-2.5e3,{},[],null,"b\\n\\u00e9"],"c":{"d":true}}';
  for (let at = 1; at < whole.length; at++) {
    for (const put of ["", ...'{}[]",:0 x\\\n']) {
      for (const cut of [0, 1]) {
        const text = whole.slice(0, at) + put + whole.slice(at + cut);
        expect(pick("all", text, 3), text).toEqual(parsed(text));
      }
    }
  }
});

test("only what the shape names is kept, and each item of the outermost array is given by itself", () => {
  const shape = { name: {}, list: [{ id: {} }], inner: { on: {} } };
  const first = {
    name: "a",
    output: "x",
    constructor: "x",
    list: [{ id: 1, more: [1] }, 2],
    inner: { on: true, x: 1 },
  };
  const misfit = { name: ["long"], list: { id: 1 }, inner: [] };
  expect(pick(shape, JSON.stringify([first, misfit, [first]]))).toEqual([
    { name: "a", list: [{ id: 1 }, 2], inner: { on: true } },
    { name: null, list: null, inner: null },
    null,
  ]);
});

test("of a long text both ends are kept, and of a long list its start", () => {
  const text = `Start ${'"修"\n'.repeat(TEXT_END_CHARS)} shall I go on?`;
  const list = Array.from({ length: 5 * MOST_ITEMS }, (_, index) => index);
  expect(pick("all", JSON.stringify({ text, list }))).toEqual([
    { text: text.slice(0, TEXT_END_CHARS) + text.slice(-TEXT_END_CHARS), list: list.slice(0, MOST_ITEMS) },
  ]);
});

test("endless nesting is given up on", () => {
  expect(pick({}, "[".repeat(100_000) + "]".repeat(100_000))).toBeUndefined();
});
