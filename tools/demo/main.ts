/** `npm run demo`: a throwaway gateway on this machine only, with a scripted week behind it and one session going on. */
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { Alert } from "@agentbeacon/contract";
import { callGateway, type Target } from "#client";
import { COMMAND, serve, stopProcess } from "../bench/gateway.ts";
import { playPast } from "./past.ts";
import { LIVE_SESSION, LIVE_STEPS, MACHINES } from "./script.ts";

const NOTICE = "This is a demo. Its agents are scripted, and nothing is kept when it stops.";

const { values: options } = parseArgs({ options: { "no-simulator": { type: "boolean" } } });
const home = mkdtempSync(join(tmpdir(), "agentbeacon-demo-"));
const token = randomBytes(16).toString("hex");
const children: ChildProcess[] = [];
const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => stopping.abort());

/** Stands in for the phone. */
const webhook = createServer(async (request, response) => {
  const { title, text } = (await json(request)) as Alert;
  console.log(`Your phone would show: ${title}: ${text}`);
  response.end();
});

function printLink(url: string): Promise<unknown> {
  const env = { ...process.env, AGENTBEACON_HOME: home, AGENTBEACON_URL: url, AGENTBEACON_TOKEN: token };
  return once(spawn(process.execPath, [COMMAND, "open"], { env, stdio: ["ignore", "inherit", "inherit"] }), "exit");
}

/** In a window where there is a screen, and otherwise as one picture. The demo goes on without it. */
function startSimulator(mqtt: string): void {
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  const picture = process.platform === "darwin" || DISPLAY || WAYLAND_DISPLAY ? null : join(home, "display.png");
  const args = [...process.execArgv, "firmware/scripts/sim.ts", "--mqtt", mqtt];
  const simulator = spawn(process.execPath, picture ? [...args, "--screenshot", picture] : args, {
    stdio: ["pipe", "ignore", "inherit"],
  });
  children.push(simulator);
  console.log("Starting the desk display's simulator. The first time, it is compiled.");
  simulator.on("exit", (code) => {
    if (stopping.signal.aborted) return;
    if (code !== 0) console.log("The demo goes on without the simulator.");
    else if (picture) console.log(`There is no screen here, so the display was drawn into ${picture}`);
  });
}

async function playLive(gateway: Target): Promise<never> {
  while (true) {
    for (const [seconds, report] of LIVE_STEPS) {
      await sleep(seconds * 1000, null, stopping);
      await callGateway(gateway, "/events", { body: { ...LIVE_SESSION, ...report } });
    }
  }
}

try {
  console.log(`${NOTICE}\n`);
  await playPast(home, Date.now());
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  const gateway = await serve(home, {
    TOKENS: `${MACHINES[0]}:${token},${MACHINES[1]}:${randomBytes(16).toString("hex")}`,
    WEBHOOK_URL: `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`,
    DASHBOARD_NOTICE: NOTICE,
  });
  children.push(gateway.process);

  // Cookies ignore ports. Under this name the demo's cannot replace that of a real gateway on 127.0.0.1.
  const url = gateway.http.replace("127.0.0.1", "localhost");
  await printLink(url);
  console.log("\nPress Enter for a new link, and Ctrl-C to stop.\n");
  createInterface(process.stdin).on("line", () => void printLink(url));
  if (!options["no-simulator"])
    startSimulator(`mqtt://${MACHINES[0]}:${token}@127.0.0.1:${new URL(gateway.mqtt).port}`);
  await playLive({ url: gateway.http, token });
} catch (error) {
  if (!stopping.signal.aborted) throw error;
} finally {
  stopping.abort();
  await Promise.all(children.map((child) => stopProcess(child)));
  rmSync(home, { recursive: true, force: true });
}
process.exit();
