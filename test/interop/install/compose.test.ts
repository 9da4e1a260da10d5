import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, scratchFolder, startCli } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { condaBin } from "../support/conda.ts";
import { startNamespace } from "../support/namespace.ts";
import { PROJECT, run } from "./bare-machine.ts";
import { imageSetting } from "./dockerfile.ts";

/** What Compose makes of a file with this .env, called from the root of a clone as Dokploy calls it. */
async function compose(file: string, settings: string) {
  const clone = scratchFolder();
  cpSync(join(PROJECT, "gateway/deploy"), join(clone, "gateway/deploy"), { recursive: true });
  writeFileSync(join(clone, "gateway/deploy/.env"), settings);
  const program = join(condaBin("docker-compose"), "docker-compose");
  const args = ["--file", `gateway/deploy/${file}`, "config", "--format", "json"];
  const { services, volumes } = JSON.parse(await run([program, ...args], { cwd: clone, env: { HOME: clone } }));
  expect(existsSync(join(services.gateway.build.context, services.gateway.build.dockerfile))).toBe(true);
  // Under another name, an upgrade would start with an empty database.
  expect(volumes.data.name).toBe("agentbeacon_data");
  return services.gateway;
}

describe.each(["compose.yaml", "compose.bridge.yaml"])("%s", (file) => {
  test("passes the settings on, and keeps the data in the volume", async () => {
    const settings = "LAN_ADDRESS=192.168.1.20\r\nAGENTBEACON_TOKENS=MB16:secret\r\nAGENTBEACON_HOME=/x\r\n";
    expect(await compose(file, settings)).toMatchObject({
      environment: { AGENTBEACON_TOKENS: "MB16:secret", AGENTBEACON_HOME: imageSetting("VOLUME") },
      volumes: [{ type: "volume", source: "data", target: imageSetting("VOLUME") }],
      read_only: true,
      cap_drop: ["ALL"],
    });
  });

  test("refuses to start without the LAN's address, rather than open MQTT to everyone", async () => {
    await expect(compose(file, "LAN_ADDRESS=\n")).rejects.toThrow("address of this machine on the home network");
  });
});

test("compose.bridge.yaml publishes both ports on the LAN's address alone, and follows a changed one", async () => {
  const service = await compose("compose.bridge.yaml", "LAN_ADDRESS=192.168.1.20\nAGENTBEACON_MQTT_PORT=8883\n");
  expect(service.network_mode).toBeUndefined();
  expect(service.ports).toMatchObject([
    { host_ip: "192.168.1.20", published: "8787", target: 8787 },
    { host_ip: "192.168.1.20", published: "8883", target: 8883 },
  ]);
});

test("under compose.yaml the gateway exits until the LAN's address has come, and then listens there alone", async () => {
  const ports = [await freePort(), await freePort()];
  const service = await compose(
    "compose.yaml",
    `LAN_ADDRESS=127.0.0.1\nAGENTBEACON_HOST=0.0.0.0\nAGENTBEACON_HTTP_PORT=${ports[0]}\nAGENTBEACON_MQTT_PORT=${ports[1]}\n`,
  );
  // Docker restarts a container that exits, but not one whose ports it could not publish.
  expect(service).toMatchObject({ network_mode: "host", restart: "unless-stopped" });
  expect(service.ports).toBeUndefined();

  // In a network of the test's own, 127.0.0.1 plays the LAN's address.
  const host = await startNamespace();
  onTestFinished(host.stop);
  const onHost = (...command: string[]) => run(host.enter(command, "/"), { env: { PATH: "/usr/sbin:/usr/bin:/bin" } });
  const container = { env: { ...service.environment, AGENTBEACON_HOME: scratchFolder() }, before: host.enter([], "/") };
  const command = JSON.parse(imageSetting("CMD"));
  expect(await cli(["token", "add", "MB16"], container)).toMatchObject({ code: 0 });
  await onHost("ip", "address", "delete", "127.0.0.1/8", "dev", "lo");
  expect(await cli(command, container)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot listen on 127.0.0.1"),
  });

  await onHost("ip", "address", "add", "127.0.0.1/8", "dev", "lo");
  const gateway = startCli(command, container);
  await expect.poll(() => gateway.stdout).toContain("is serving");
  expect(await cli(["health"], container)).toMatchObject({ code: 0 });
  const listening = (await onHost("ss", "--listening", "--tcp", "--numeric")).match(/\S+:\d+/g);
  expect(listening.sort()).toEqual(ports.map((port) => `127.0.0.1:${port}`).sort());
});
