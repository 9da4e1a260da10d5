import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useChromium } from "../../../gateway/dashboard/test/browser.ts";
import { scratchFolder } from "../../support/cli.ts";
import { bareMachine, copyProject, run } from "./bare-machine.ts";
import { imageSetting, isSent, ownerFor, readStages, replay } from "./dockerfile.ts";
import { LINE_NEEDS } from "./install-line.ts";
import { expectMainJob } from "./main-job.ts";

useChromium();

const stages = readStages();
const PROGRAMS = ["sh", "ln", "mkdir", "chown", "tar", "gzip"];

test("the Dockerfile's steps give a gateway that does the main job, keeps its data in the volume and passes its check", async () => {
  expect(stages.map(({ base }) => base)).toEqual(Array(3).fill("node:24-alpine"));
  const folder = scratchFolder();
  const { bin, npmEnv } = bareMachine(folder, 24, PROGRAMS);
  let root: string;
  for (const stage of stages) root = await replay(stage, folder, npmEnv);
  expect(existsSync(join(root, "app/node_modules/vitest"))).toBe(false);

  const [variable, home] = imageSetting("ENV").split("=");
  expect(home).toBe(imageSetting("VOLUME"));
  expect(imageSetting("USER")).toMatch(/^[1-9]\d*:/);
  const { uid, gid } = statSync(join(root, home));
  expect(`${uid}:${gid}`).toBe(ownerFor(imageSetting("USER")));

  const command = JSON.parse(imageSetting("ENTRYPOINT"));
  await expectMainJob({
    command,
    installWith: bareMachine(scratchFolder(), 24, LINE_NEEDS),
    serve: [...command, ...JSON.parse(imageSetting("CMD"))],
    check: JSON.parse(imageSetting("HEALTHCHECK").split(" CMD ")[1]),
    env: { PATH: `${join(root, "usr/local/bin")}:${bin}`, [variable]: join(root, home) },
  });
  expect(readdirSync(join(root, home))).toContain("agentbeacon.db");
});

test("what Docker is sent builds the same files as a whole clone, and a build without tsconfig.json fails", async () => {
  const folder = scratchFolder();
  const { env, npmEnv } = bareMachine(folder, 24, PROGRAMS);
  const source = join(await replay(stages[0], folder, npmEnv), "source");
  const build = () => run(["node", "scripts/build.mjs"], { cwd: source, env });
  renameSync(join(source, "dist"), join(source, "dist-of-image"));
  copyProject(source);
  await build();
  await run(["diff", "--recursive", "--brief", "dist", "dist-of-image"], { cwd: source });

  rmSync(join(source, "tsconfig.json"));
  await expect(build()).rejects.toThrow("Cannot find tsconfig file");
});

test("on arm64 Alpine it installs a SQLite binary for that processor, which asks nothing of musl that it lacks", async () => {
  const folder = scratchFolder();
  const env = { ...bareMachine(folder, 24, PROGRAMS).npmEnv, npm_config_cpu: "arm64", npm_config_libc: "musl" };
  const root = await replay(stages[1], folder, env);
  const binary = join(root, "app/node_modules/@libsql/linux-arm64-musl/index.node");
  expect(await run(["readelf", "--file-header", binary])).toContain("AArch64");

  // Earlier releases asked for glibc's fcntl64: https://github.com/tursodatabase/libsql-js/issues/91
  const symbols = async (path: string, row: RegExp) => (await run(["readelf", "-W", "--dyn-syms", path])).match(row);
  const musl = readdirSync("/lib").find((name) => name.startsWith("ld-musl-"));
  const offered = await symbols(join("/lib", musl), /(?<= DEFAULT +\d+ )\w+/g);
  const asked = await symbols(binary, /(?<=GLOBAL +DEFAULT +UND )\w+/g);
  expect(asked).toContain("fsync");
  // The unwinder is libgcc's, which Node needs too.
  expect(asked.filter((name) => !offered.includes(name) && !name.startsWith("_Unwind_"))).toEqual([]);
});

test("no setting, database or installed package is sent to the build", () => {
  const kept = [".env", "gateway/deploy/.env", "tools/.env", "agentbeacon.db", "node_modules/x", ".git/config"];
  expect(kept.filter(isSent)).toEqual([]);
});
