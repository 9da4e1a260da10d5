import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const PAGES = [
  "README.md",
  ...["docs", "tools"].flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name))),
].filter((path) => path.endsWith(".md"));

const proseOf = (page) => readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return Array.from(proseOf(page).matchAll(/^#+ (.+)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function leadsSomewhere({ page, target }) {
  const [path, anchor] = target.split("#");
  const file = path ? join(dirname(page), path) : page;
  return existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test("every relative link in the manual leads to a file, and to a heading in it", () => {
  const links = PAGES.flatMap((page) =>
    Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g), ([, target]) => ({ page, target })),
  );
  expect(links).toContainEqual({ page: "README.md", target: "docs/install.md" });
  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});
