import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { condaBin } from "../support/conda.ts";
import { PROJECT, run } from "./bare-machine.ts";

test.each(readdirSync(join(PROJECT, ".github/workflows")))(
  "actionlint and ShellCheck find no fault in %s",
  async (name) => {
    const env = { PATH: condaBin("actionlint", "shellcheck") };
    expect(await run(["actionlint", join(".github/workflows", name)], { cwd: PROJECT, env })).toBe("");
  },
);
