import { cpSync, existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/cli.ts";
import { condaBin } from "../support/conda.ts";
import { bareMachine, PROJECT, run } from "./bare-machine.ts";
import { isSent, ownerFor, readStages, replay } from "./dockerfile.ts";
import { expectMainJob } from "./main-job.ts";

const stages = readStages();
const setting = (name: string) => stages.at(-1).steps.findLast(({ instruction }) => instruction === name).rest;
const PROGRAMS = ["sh", "ln", "mkdir", "chown"];

test("the Dockerfile's steps give a gateway that does the main job, keeps its data in the volume and passes its check", async () => {
  expect(stages.map(({ base }) => base)).toEqual(Array(3).fill("node:24-alpine"));
  const folder = scratchFolder();
  const { bin, npmEnv } = bareMachine(folder, 24, PROGRAMS);
  let root: string;
  for (const stage of stages) root = await replay(stage, folder, npmEnv);
  expect(existsSync(join(root, "app/node_modules/vitest"))).toBe(false);

  const [variable, home] = setting("ENV").split("=");
  expect(home).toBe(setting("VOLUME"));
  expect(setting("USER")).toMatch(/^[1-9]\d*:/);
  const { uid, gid } = statSync(join(root, home));
  expect(`${uid}:${gid}`).toBe(ownerFor(setting("USER")));

  const command = JSON.parse(setting("ENTRYPOINT"));
  await expectMainJob({
    command,
    serve: [...command, ...JSON.parse(setting("CMD"))],
    check: JSON.parse(setting("HEALTHCHECK").split(" CMD ")[1]),
    env: { PATH: `${join(root, "usr/local/bin")}:${bin}`, [variable]: join(root, home) },
  });
  expect(readdirSync(join(root, home))).toContain("agentbeacon.db");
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

/** What Compose makes of the file with this .env, called from the root of a clone as Dokploy calls it. */
async function compose(settings: string) {
  const clone = scratchFolder();
  cpSync(join(PROJECT, "gateway/deploy"), join(clone, "gateway/deploy"), { recursive: true });
  writeFileSync(join(clone, "gateway/deploy/.env"), settings);
  const program = join(condaBin("docker-compose"), "docker-compose");
  const args = ["--file", "gateway/deploy/compose.yaml", "config", "--format", "json"];
  const { services } = JSON.parse(await run([program, ...args], { cwd: clone, env: { HOME: clone } }));
  expect(existsSync(join(services.gateway.build.context, services.gateway.build.dockerfile))).toBe(true);
  return services.gateway;
}

test("Compose publishes both ports on the LAN's address alone, and passes the settings on", async () => {
  const service = await compose(
    "LAN_ADDRESS=192.168.1.20\r\nAGENTBEACON_TOKENS=MB16:secret\r\nAGENTBEACON_HOME=/x\r\n",
  );
  expect(service.ports).toMatchObject([
    { host_ip: "192.168.1.20", published: "8787", target: 8787 },
    { host_ip: "192.168.1.20", published: "1883", target: 1883 },
  ]);
  expect(service.environment).toMatchObject({ AGENTBEACON_TOKENS: "MB16:secret", AGENTBEACON_HOME: setting("VOLUME") });
  expect(service.volumes).toMatchObject([{ type: "volume", target: setting("VOLUME") }]);
});

test("Compose follows a changed port", async () => {
  const { ports } = await compose("LAN_ADDRESS=192.168.1.20\nAGENTBEACON_MQTT_PORT=8883\n");
  expect(ports[1]).toMatchObject({ published: "8883", target: 8883 });
});

test("Compose refuses to start without the LAN's address, rather than open MQTT to everyone", async () => {
  await expect(compose("LAN_ADDRESS=\n")).rejects.toThrow("address of this machine on the home network");
});
