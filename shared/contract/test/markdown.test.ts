import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutMarkdown } from "../src/markdown.ts";

test.each([
  ["## Summary\n\n**Fixed** the *flaky* test in `cart.ts`.", "Summary\nFixed the flaky test in cart.ts."],
  ["**Which?**\n\n1. **SQLite**: small\n2. Postgres\n   - big", "Which?\n1. SQLite: small\n2. Postgres\n  - big"],
  [
    "Run:\n\n```sh\nrm -rf **/*.log  && echo `date`\n```\n\n> **Note:** slow",
    "Run:\nrm -rf **/*.log  && echo `date`\nNote: slow",
  ],
  ["See [the PR](https://x.test/1) and [a.ts](/src/a.ts:3).", "See the PR (https://x.test/1) and a.ts."],
  ["**At** https://x.test/a_b_c, www.x.test or me@x.test", "At https://x.test/a_b_c, www.x.test or me@x.test"],
  ["| file | tests |\n|---|---|\n| `a_b_` | **3** |", "file | tests\na_b_ | 3"],
  ["- [x] **one**\n- [ ] ~~two~~", "- [x] one\n- [ ] two"],
  ["***Done***, and **`a`** (**b**).\nCost: $0.42", "Done, and a (b).\nCost: $0.42"],
  ["已经**完成**了", "已经完成了"],
  ["**Edited** __init__.py, src/**/a/** and ~/a ~/b", "Edited __init__.py, src/**/a/** and ~/a ~/b"],
  ["**Try** find . -exec ls {} \\; > <out> &amp; 2*3*4", "Try find . -exec ls {} \\; > <out> &amp; 2*3*4"],
  ["Run rm -rf *cache* in `build`?", "Run rm -rf *cache* in build?"],
  ["`Delete` **/tmp/** and _build_, **src/a.ts**", "Delete **/tmp/** and _build_, src/a.ts"],
  [
    "handlers[name](event) in app/[slug](admin)/ at v1-`date`",
    "handlers[name](event) in app/[slug](admin)/ at v1-`date`",
  ],
  ["In `a`:\n+ added\n- removed", "In a:\n+ added\n- removed"],
  ["**Cut in the mid…", "**Cut in the mid…"],
])("%j reads as %j", (message, plain) => {
  expect(withoutMarkdown(message, "question")).toBe(plain);
});

test.each(["rm -rf *tmp* _old_\n\n    > log", "1) a\n* b\n---", "C:\\_x\\[y]"])(
  "%j is no Markdown, and stays",
  (text) => {
    expect(withoutMarkdown(text, null)).toBe(text);
  },
);

test("a permission's command stays exactly as it is, and no text is lost altogether or throws", () => {
  const marks = fc.array(fc.constantFrom(..."**_`#>-|[]()!~\\<\n a1.".split(""), "```", "    "), { maxLength: 60 });
  const property = fc.property(marks, (parts) => {
    const text = `${parts.join("")} **`;
    expect(withoutMarkdown(`Bash: ${text}`, "permission")).toBe(`Bash: ${text}`);
    expect(withoutMarkdown(text, null)).not.toBe("");
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
  expect(withoutMarkdown(`${">".repeat(990)} **a**`, null)).toBe("a");
});
