import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./support/cli.ts";

const FORBIDDEN = {
  "shared/rules/src/a.ts": "../../../gateway/src/store/database.ts",
  "shared/rules/src/b.ts": "#client",
  "shared/rules/src/c.ts": "node:fs",
  "shared/client/src/a.ts": "#reporter",
  "shared/contract/src/a.ts": "#rules",
  "gateway/dashboard/src/a.ts": "#gateway",
  "gateway/src/a.ts": "#reporter",
  "gateway/src/b.ts": "../../shared/rules/src/facts.ts",
  "gateway/src/providers/mqtt/a.ts": "../webhook/index.ts",
  "gateway/src/providers/mqtt/b.ts": "#flash",
  "gateway/src/providers/webhook/a.ts": "../mqtt/broker.ts",
  "gateway/src/providers/hue/a.ts": "../mqtt/broker.ts",
  "tools/reporter/src/a.ts": "#gateway",
  "tools/reporter/src/b.ts": "../../cli/src/columns.ts",
  "tools/flash/src/a.ts": "#reporter",
  "tools/cli/src/a.ts": "../../reporter/src/log.ts",
  "tools/cli/src/b.ts": "../../../gateway/dashboard/src/wording.ts",
};
const ALLOWED = {
  "shared/rules/src/ok.ts": "./facts.ts",
  "shared/client/src/ok.ts": "#files",
  "gateway/src/ok.ts": "#rules",
  "gateway/src/providers/mqtt/ok.ts": "../provider.ts",
  "tools/reporter/src/ok.ts": "#client",
  "tools/cli/src/ok.ts": "#gateway",
};

test("the linter lets imports run one way and through an index, and keeps the rules pure and the providers apart", () => {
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
  const flagged = [...stdout.matchAll(/noRestrictedImports,file=.*?((?:shared|gateway|tools)\/[^,]+)/g)].map(
    ([, file]) => file,
  );
  expect([...new Set(flagged)].sort()).toEqual(Object.keys(FORBIDDEN).sort());
});
