import { expect, test } from "vitest";
import { descriptionsOf, diffLines, fateOf } from "../src/answer-words.ts";

test("a diff's lines are coloured, a command's flags are not, and nothing is lost", () => {
  const text = "Tool\n- old\n+ new\n\npatch:\n  @@ -1 +1 @@\n  -tea\n   -same\n  +coffee\ncommand:\n  rm \\\n  -rf x\n";
  const lines = diffLines(text);
  expect(lines.map(([line]) => line).join("")).toBe(text);
  expect(lines.filter(([, change]) => change)).toEqual([
    ["- old\n", "removed"],
    ["+ new\n", "added"],
    ["  -tea\n", "removed"],
    ["  +coffee\n", "added"],
  ]);
});

test("descriptions stand in for a question's text only if they leave nothing of it out", () => {
  const ask = { questions: [{ text: "A?" }, { text: "B?" }], options: [["x", "y"], ["z"]] };
  const text = "A?\n- x: one\ntwo\n- y\n\nB?\n- z: three";
  expect(descriptionsOf({ ...ask, text })).toEqual([["one\ntwo", ""], ["three"]]);
  expect(descriptionsOf({ ...ask, text: `Beware.\n${text}` })).toBeNull();
  expect(descriptionsOf({ ...ask, text: text.replace("B?", "B? Or C?") })).toBeNull();
});

test.each([
  ["sent", true, "Sent. The work machine has not confirmed it yet."],
  ["applied", true, "Allowed."],
  ["gone", true, "Too late: already answered at the terminal, or closed."],
  ["sent", false, "Too late: already answered by tablet."],
  ["applied", false, "Too late: already allowed by tablet."],
])("an Allow that is %s, from this page: %s", (state, mine, words) => {
  expect(fateOf({ kind: "permission", state, answered: { form: "allow", by: "tablet" } }, mine)).toBe(words);
});
