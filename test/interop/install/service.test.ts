import { once } from "node:events";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { installService, serviceStatus, uninstallService } from "../../../gateway/src/admin/service/service.ts";
import { shellLine } from "../../../shared/client/src/install-line.ts";
import { cli, scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { startGateway } from "../../support/gateway.ts";
import { startWebhook } from "../../support/webhook.ts";
import { prefixed } from "../../support/world.ts";
import { PROJECT, run } from "./bare-machine.ts";

const STAND_IN = fileURLToPath(new URL("supervisor-stand-in.mjs", import.meta.url));
const AWKWARD = `100% it's "a" <b> & $\{HOME} é`;
const refusal = (text: string | RegExp) => ({ code: 1, stderr: expect.stringMatching(text) });

/** A user whose PATH holds only the stand-ins, and whose shell has the gateway's settings. */
async function newUser(folder = "beacon") {
  const HOME = scratchFolder();
  const [bin, home] = [join(HOME, "bin"), join(HOME, AWKWARD, folder)];
  mkdirSync(bin);
  for (const tool of ["systemctl", "loginctl", "launchctl"]) {
    writeFileSync(join(bin, tool), `#!/bin/sh\nexec ${shellLine([process.execPath, STAND_IN, tool])} "$@"`, {
      mode: 0o755,
    });
  }
  const webhook = await startWebhook();
  const [port, mqttPort] = [await freePort(), await freePort()];
  const plain = { HOME, PATH: bin, AGENTBEACON_HOME: home };
  const settings = {
    HOST: "127.0.0.1",
    HTTP_PORT: port,
    MQTT_PORT: mqttPort,
    WEBHOOK_URL: `${webhook.url}?it's#1`,
    HOLD: 0,
  };
  const env = { ...plain, ...prefixed({ ...settings, DESK_WINDOW: 0 }) };
  const systemctl = (action: string) => run(["systemctl", action], { env });
  onTestFinished(async () => void (await systemctl("stop")));
  return {
    env,
    plain,
    home,
    mqttPort,
    url: `http://127.0.0.1:${port}`,
    unit: join(HOME, ".config/systemd/user/agentbeacon.service"),
    systemctl,
    tell: (name: string) => writeFileSync(join(HOME, `stand-in.${name}`), ""),
    service: (action: string, more = {}) => cli(["service", action], { env: { ...env, ...more } }),
    async expectAlert(text: string) {
      await expect
        .poll(async () => (await cli(["report", "failed", text, "--session", text], { env: plain })).code)
        .toBe(0);
      await expect.poll(() => webhook.alerts.map((alert) => alert.text)).toContain(text);
    },
  };
}

test("the service alerts with the shell's settings, is installed again in place, and leaves its data when it goes", async () => {
  const user = await newUser("beacon\\");
  expect(await user.service("status")).toMatchObject(refusal("not installed"));
  const installed = await user.service("install", { TZ: "Europe/Berlin", AGENTBEACON_TOKEN: "of-another-gateway" });
  expect(installed).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/WEBHOOK_URL.*is well\. It runs from boot/s),
  });
  await user.expectAlert("first");
  const [unit, saved] = [user.unit, join(user.home, ".env")].map((path) => readFileSync(path, "utf8"));
  expect(unit).toContain("TZ=Europe/Berlin");
  expect([unit.includes("WEBHOOK_URL"), saved.includes("of-another-gateway")]).toEqual([false, false]);

  expect(await user.service("install", { AGENTBEACON_HOLD: "soon" })).toMatchObject(refusal("AGENTBEACON_HOLD"));
  expect(await user.service("uninstall", { AGENTBEACON_HOME: scratchFolder() })).toMatchObject(
    refusal("is not the service of"),
  );
  expect(await cli(["service", "install"], { env: user.plain })).toMatchObject({ code: 0 });
  await user.expectAlert("second");
  expect(readFileSync(join(user.home, ".env"), "utf8")).toBe(saved);

  await user.systemctl("stop");
  expect(await user.service("status")).toMatchObject(refusal(/not running.*journalctl/s));
  await user.systemctl("restart");
  expect(await user.service("uninstall")).toMatchObject({ code: 0 });
  expect(await cli(["health"], { env: user.plain })).toMatchObject({ code: 1 });
  expect([user.unit, join(user.home, "agentbeacon.db")].map(existsSync)).toEqual([false, true]);
  expect(await user.service("uninstall")).toMatchObject({ code: 0, stdout: "No service is installed.\n" });
});

test("under nvm it goes on, and starts again, after that Node and its global packages are deleted", async () => {
  const user = await newUser();
  const version = join(user.env.HOME, ".nvm/versions/node/v20.19.0");
  const [node, folder] = [join(version, "bin/node"), join(version, "lib/node_modules/agentbeacon-gateway")];
  cpSync(process.execPath, node);
  for (const name of ["dist", "package.json"]) cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  symlinkSync(join(PROJECT, "node_modules"), join(folder, "node_modules"));
  appendFileSync(join(folder, "dist/hook.cjs"), "// another build");
  await run([node, join(folder, "dist/agentbeacon.cjs"), "service", "install"], { env: user.env });
  rmSync(version, { recursive: true });
  expect((await fetch(user.url)).status).toBe(200);
  await user.systemctl("restart");
  await user.expectAlert("rebooted");

  expect(await user.service("status")).toMatchObject(refusal("a copy of another AgentBeacon"));
  expect(await user.service("install")).toMatchObject({ code: 0 });
  expect(existsSync(join(user.home, "service/package"))).toBe(false);
});

test("a gateway that already runs, on the folder or on the port, is left alone and nothing is installed", async () => {
  const user = await newUser();
  const { home, httpPort } = await startGateway();
  expect(await user.service("install", { AGENTBEACON_HOME: home })).toMatchObject(refusal("already using"));
  expect(await user.service("install", { AGENTBEACON_HTTP_PORT: httpPort })).toMatchObject(refusal("already runs"));
  expect([user.unit, user.home].map(existsSync)).toEqual([false, false]);
});

test("a gateway that cannot start, and lingering that is refused, are not called a success", async () => {
  const user = await newUser();
  const mosquitto = createServer();
  await once(mosquitto.listen(user.mqttPort, "127.0.0.1"), "listening");
  expect(await user.service("install").finally(() => mosquitto.close())).toMatchObject(refusal("journalctl"));

  const other = await newUser();
  other.tell("no-linger");
  expect(await other.service("install")).toMatchObject(refusal(/Access denied.*sudo loginctl enable-linger/s));
  await other.expectAlert("while logged in");
});

test("with no systemd, or none for this user, it says what to do and writes nothing", async () => {
  const user = await newUser();
  expect(await user.service("install", { PATH: scratchFolder() })).toMatchObject(
    refusal(/no systemctl.*agentbeacon serve/s),
  );
  user.tell("no-bus");
  expect(await user.service("install")).toMatchObject(refusal(/No medium found.*not through su/s));
  expect([user.unit, user.home].map(existsSync)).toEqual([false, false]);
});

test("on macOS it is a launchd agent, which is installed, replaced and removed", async () => {
  const user = await newUser();
  const folder = join(user.env.HOME, AWKWARD, "package");
  mkdirSync(folder, { recursive: true });
  symlinkSync(join(PROJECT, "dist"), join(folder, "dist"));
  const caller = { env: user.env, platform: "darwin", program: { node: process.execPath, package: folder } } as const;
  const file = join(user.env.HOME, "Library/LaunchAgents/agentbeacon.gateway.plist");
  for (const round of ["first", "second"]) {
    expect(await installService(caller)).toMatchObject({ running: true, faults: [], file });
    await user.expectAlert(round);
  }
  await uninstallService(caller);
  expect(await serviceStatus(caller)).toMatchObject({ installed: false });
  expect(await cli(["health"], { env: user.plain })).toMatchObject({ code: 1 });
});
