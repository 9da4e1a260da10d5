import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import mqtt from "mqtt";
import { freePort } from "../../../../../test/support/free-port.ts";

const run = promisify(execFile);

/** A real Mosquitto that keeps its retained messages across restarts. `configure` may add files and lines. */
export async function startMosquitto({ onTestFinished }, configure = async () => []) {
  const folder = mkdtempSync(join(tmpdir(), "agentbeacon-mosquitto-"));
  const port = await freePort();
  const lines = [
    `user ${userInfo().username}`,
    "per_listener_settings true",
    "persistence true",
    `persistence_location ${folder}/`,
    `listener ${port} 127.0.0.1`,
    "allow_anonymous true",
    ...(await configure(folder)),
  ];
  writeFileSync(join(folder, "conf"), `${lines.join("\n")}\n`);
  const url = `mqtt://127.0.0.1:${port}`;
  const clients = [];
  let child = null;

  async function start() {
    child = spawn("mosquitto", ["-c", join(folder, "conf")], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
    let said = "";
    await new Promise((resolve, reject) => {
      child.on("error", reject).on("exit", () => reject(new Error(`Mosquitto ended:\n${said}`)));
      child.stderr.on("data", (chunk) => {
        said += chunk;
        if (said.includes(" running")) resolve();
      });
    });
  }

  async function stop(signal = "SIGTERM") {
    if (child.kill(signal)) await once(child, "exit");
  }

  /** An MQTT 5 subscriber that stays, and all that it has heard. */
  async function listen(filter) {
    const client = await mqtt.connectAsync(url, { protocolVersion: 5, reconnectPeriod: 0 });
    const heard = [];
    clients.push(client);
    client.on("message", (topic, payload, { retain }) => heard.push({ topic, payload: payload.toString(), retain }));
    await client.subscribeAsync(filter);
    return { client, heard };
  }

  /** What a new MQTT 5 subscriber is given, by topic. */
  async function retained() {
    const { client, heard } = await listen("#");
    // The replay comes before the answer to a later request.
    await client.unsubscribeAsync("#");
    await client.endAsync();
    return Object.fromEntries(
      heard.filter(({ retain }) => retain).map(({ topic, payload }) => [topic, JSON.parse(payload)]),
    );
  }

  const publish = (topic, payload, ...flags) =>
    run("mosquitto_pub", ["-h", "127.0.0.1", "-p", `${port}`, "-q", "1", "-t", topic, "-m", payload, ...flags]);

  onTestFinished(async () => {
    for (const client of clients) client.end(true);
    await stop("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  await start();
  return { url, port, folder, start, stop, listen, retained, publish, signal: (name) => child.kill(name) };
}
