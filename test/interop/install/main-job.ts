import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import mqtt from "mqtt";
import { expect, onTestFinished } from "vitest";
import { livingCourier } from "../../../tools/reporter/src/courier/lock.ts";
import { spoolsIn } from "../../../tools/reporter/src/spool/choose.ts";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { startWebhook } from "../../support/webhook.ts";
import { prefixed } from "../../support/world.ts";
import { type bareMachine, run } from "./bare-machine.ts";
import { expectDashboard } from "./dashboard.ts";
import { expectInstalled, installLineIn } from "./install-line.ts";

interface Installed {
  /** The `agentbeacon` command, and its environment on the gateway's machine. */
  command: string[];
  env: Record<string, string>;
  /** The command on the work machine, if it is another. */
  laptopCommand?: string[];
  /** What starts the gateway, and what checks on it. */
  serve?: string[];
  check?: string[];
  /** The process to stop, when it is not the one that was started. */
  pidOf?: (started: number) => number;
  /** A machine with no AgentBeacon, which is to install it from the gateway too. */
  installWith?: ReturnType<typeof bareMachine>;
}

async function startServing([program, ...args]: string[], env: Record<string, string>, pidOf: (pid: number) => number) {
  const child = spawn(program, args, { env, cwd: "/", stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const ended = once(child, "exit");
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(pidOf(child.pid), "SIGTERM");
    return (await ended)[0];
  };
  onTestFinished(async () => void (await stop()));
  const [first] = await Promise.race([once(child.stdout, "data"), ended]);
  expect(String(first), log).toContain("is serving");
  return stop;
}

/** The parts that are loaded only on first use, each with packages of its own. */
async function expectOtherDoors(url: string, token: string) {
  const answer = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  expect(await answer.text()).toContain("agentbeacon_set_status");

  const login = { username: "MB16", password: token, reconnectPeriod: 0 };
  const client = await mqtt.connectAsync(`${url.replace("http", "ws")}/mqtt`, login, false);
  const [[, summary]] = await Promise.all([once(client, "message"), client.subscribeAsync("agentbeacon/v1/summary")]);
  await client.endAsync();
  expect(JSON.parse(summary).status).toBe("needs_attention");
}

/**
 * From no token to a report and a hook that reach the phone and the dashboard, then a backup and a clean stop.
 * The test's file must call `useChromium`.
 */
export async function expectMainJob({ command, env: given, pidOf = (pid) => pid, ...installed }: Installed) {
  const webhook = await startWebhook();
  const settings = { HOST: "127.0.0.1", HTTP_PORT: await freePort(), MQTT_PORT: await freePort() };
  const env = { ...given, ...prefixed({ ...settings, WEBHOOK_URL: webhook.url, HOLD: 0, DESK_WINDOW: 0 }) };
  const { url, token } = JSON.parse(await run([...command, "token", "add", "MB16", "--json"], { env }));
  const stop = await startServing(installed.serve ?? [...command, "serve"], env, pidOf);
  expect(await run(installed.check ?? [...command, "health"], { env })).toContain("is well");

  const laptop = { PATH: env.PATH, HOME: scratchFolder(), ...prefixed({ PRESENCE: 0, DESKTOP_NOTIFICATIONS: 0 }) };
  const onLaptop = (args: string[], input = "") =>
    run([...(installed.laptopCommand ?? command), ...args], { env: laptop, cwd: "/", input });
  await onLaptop(["connect", url, "--token", token, "--yes"]);
  await onLaptop(["report", "completed", "Built."]);
  const hook = (event: object) => onLaptop(["hook", "claude-code"], JSON.stringify({ session_id: "s1", ...event }));
  await hook({ hook_event_name: "PermissionRequest", tool_name: "Bash", tool_input: { command: "make deploy" } });
  await expect
    .poll(() => webhook.alerts)
    .toMatchObject([
      { type: "completed", text: "Built." },
      { type: "needs_attention", text: expect.stringContaining("make deploy") },
    ]);
  await expectOtherDoors(url, token);
  await expectDashboard(JSON.parse(await onLaptop(["open", "--json"])).url, "make deploy");
  await hook({ hook_event_name: "SessionEnd" });

  if (installed.installWith) {
    const line = installLineIn(await run([...command, "token", "add", "Mini"], { env }));
    await run(["sh", "-c", line], { env: installed.installWith.npmEnv });
    await expectInstalled(installed.installWith);
  }

  const { file } = JSON.parse(await run([...command, "backup", "--json"], { env }));
  expect(statSync(file).size).toBeGreaterThan(0);
  await expect.poll(() => spoolsIn(join(laptop.HOME, ".agentbeacon")).filter(livingCourier)).toEqual([]);
  expect(await stop()).toBe(0);
}
