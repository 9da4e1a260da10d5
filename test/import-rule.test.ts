import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./support/cli.ts";

const FORBIDDEN = {
  "gateway/src/core/a.ts": "../store/database.ts",
  "gateway/src/core/b.ts": "../ingest/app.ts",
  "gateway/src/core/c.ts": "../providers/provider.ts",
  "gateway/src/core/d.ts": "node:fs",
  "gateway/src/providers/mqtt/a.ts": "../webhook/index.ts",
  "gateway/src/providers/webhook/a.ts": "../mqtt/broker.ts",
  "gateway/src/hue/a.ts": "../providers/mqtt/broker.ts",
};
const ALLOWED = { "gateway/src/core/e.ts": "./facts.ts", "gateway/src/providers/mqtt/b.ts": "../provider.ts" };

test("the linter keeps the core pure, and the providers apart", () => {
  const tree = scratchFolder();
  cpSync("biome.json", join(tree, "biome.json"));
  for (const [file, source] of Object.entries({ ...FORBIDDEN, ...ALLOWED })) {
    mkdirSync(dirname(join(tree, file)), { recursive: true });
    writeFileSync(join(tree, file), `import { x } from "${source}";\n\nx();\n`);
  }
  const { stdout } = spawnSync(
    resolve("node_modules/.bin/biome"),
    ["lint", "--vcs-enabled=false", "--reporter=github"],
    { cwd: tree, encoding: "utf8" },
  );
  const flagged = [...stdout.matchAll(/noRestrictedImports,file=.*?(gateway[^,]+)/g)].map(([, file]) => file);
  expect(flagged.sort()).toEqual(Object.keys(FORBIDDEN).sort());
});
