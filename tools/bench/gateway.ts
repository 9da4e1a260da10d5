import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";

export const COMMAND = resolve("dist/agentbeacon.cjs");
export const MACHINE = { name: "bench", token: "secret-of-the-benchmark" } as const;

export interface BenchGateway {
  http: string;
  /** The broker's URL, including the user name and the token. */
  mqtt: string;
  process: ChildProcess;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Calls `use` with a scratch folder on the project's disk. The system's may be in memory, where commits are free. */
export async function withFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(".cache", { recursive: true });
  const folder = mkdtempSync(resolve(join(".cache", "bench-")));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function stopProcess(child: ChildProcess, signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
  if (child.kill(signal)) await once(child, "exit");
}

/** Starts the built gateway on 127.0.0.1. Settings are named without the `AGENTBEACON_` prefix. */
export async function serve(
  home: string,
  settings: Record<string, string> = {},
  nodeFlags: string[] = [],
): Promise<BenchGateway> {
  const own = { HOME: home, HOST: "127.0.0.1", HTTP_PORT: "0", MQTT_PORT: "0", LOG_LEVEL: "error" };
  const all = { ...own, TOKENS: `${MACHINE.name}:${MACHINE.token}`, ...settings };
  const env = Object.fromEntries(Object.entries(all).map(([name, value]) => [`AGENTBEACON_${name}`, value]));
  const child = spawn(process.execPath, [...nodeFlags, COMMAND, "serve", "--json"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  if (!Buffer.isBuffer(line)) throw new Error("the gateway did not start");
  const { http, mqtt } = JSON.parse(line.toString());
  return {
    http,
    mqtt: mqtt.replace("://", `://${MACHINE.name}:${MACHINE.token}@`),
    process: child,
    stop: (signal) => stopProcess(child, signal),
  };
}

/** Starts a gateway with an empty home folder, calls `use`, and stops the gateway. */
export function withGateway<T>(
  settings: Record<string, string>,
  use: (gateway: BenchGateway, home: string) => Promise<T>,
): Promise<T> {
  return withFolder(async (home) => {
    const gateway = await serve(home, settings);
    try {
      return await use(gateway, home);
    } finally {
      await gateway.stop();
    }
  });
}
