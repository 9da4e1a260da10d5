import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExports } from "../src/hook/shell-exports.ts";

const pieces = ["'", '"', "\\", "$", "`", "\n", "\t", "\x1b", "\x01", " ", "a", "7", "é", "😀", "export X='1'\n", "$'"];
const values = fc.sample(fc.string({ unit: fc.constantFrom(...pieces) }), { seed: 16, numRuns: 300 });
const env = Object.fromEntries(values.map((value, index) => [`V${index}`, value]));

test.each([
  ["dash", [], "C"],
  ["bash", ["--posix"], "C"],
  ["bash", ["--posix"], "C.UTF-8"],
  ["busybox", ["sh"], "C"],
])("any value comes back from `export -p` in %s %s under the locale %s", (shell, options, LC_ALL) => {
  const printed = execFileSync(`/bin/${shell}`, [...options, "-c", "export -p"], {
    env: { ...env, LC_ALL },
    stdio: ["ignore"],
  });
  expect(parseExports(printed)).toMatchObject(env);
});

test("a listing in an unknown form gives no environment, rather than half of one", () => {
  expect(parseExports(Buffer.from("export A='1'\nexport -T PATH path=( /bin )\nexport B='2'\n"))).toBeUndefined();
});
