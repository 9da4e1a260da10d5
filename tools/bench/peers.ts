import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { condaBin } from "../../test/interop/support/conda.ts";
import { freePort } from "../../test/support/free-port.ts";
import { stopProcess, withFolder } from "./gateway.ts";

function listens(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy()))).on("error", () =>
      resolve(false),
    );
  });
}

/** Starts a server as `command` with the path of its settings file, calls `use`, and stops the server. */
function withPeer<T>(
  command: string[],
  settings: (folder: string, port: number) => string[],
  use: (port: number) => Promise<T>,
): Promise<T> {
  return withFolder(async (folder) => {
    const [port, file] = [await freePort(), join(folder, "settings.yml")];
    writeFileSync(file, `${settings(folder, port).join("\n")}\n`);
    const [program = "", ...flags] = command;
    const child = spawn(program, [...flags, file], {
      env: { PATH: `${process.env.PATH}:/usr/sbin` },
      stdio: ["ignore", "ignore", "inherit"],
    });
    await once(child, "spawn");
    try {
      while (!(await listens(port))) {
        if (child.exitCode !== null) throw new Error(`${program} did not start`);
        await sleep(20);
      }
      return await use(port);
    } finally {
      await stopProcess(child, "SIGKILL");
    }
  });
}

/** Runs ntfy, tuned as its documentation advises for a busy server: WAL, no sync at each commit, batched writes. */
export function withNtfy<T>(use: (url: string) => Promise<T>): Promise<T> {
  const settings = (folder: string, port: number): string[] => [
    `listen-http: "127.0.0.1:${port}"`,
    `cache-file: ${JSON.stringify(join(folder, "cache.db"))}`,
    "cache-batch-size: 25",
    'cache-batch-timeout: "1s"',
    'cache-startup-queries: "pragma journal_mode = WAL; pragma synchronous = normal; pragma temp_store = memory;"',
    'visitor-request-limit-exempt-hosts: "127.0.0.1"',
    "log-level: error",
  ];
  return withPeer([join(condaBin("ntfy=2.21.0"), "ntfy"), "serve", "--config"], settings, (port) =>
    use(`http://127.0.0.1:${port}`),
  );
}

/** Runs Mosquitto, which keeps messages in memory only. No server that writes to disk first can match its times. */
export function withMosquitto<T>(use: (url: string) => Promise<T>): Promise<T> {
  const settings = (_folder: string, port: number): string[] => [
    `listener ${port} 127.0.0.1`,
    "allow_anonymous true",
    "set_tcp_nodelay true",
    "log_type error",
  ];
  return withPeer(["mosquitto", "-c"], settings, (port) => use(`mqtt://127.0.0.1:${port}`));
}

export function withBareServer<T>(use: (urls: { http: string; mqtt: string }) => Promise<T>): Promise<T> {
  return withFolder(async (folder) => {
    const child = fork("tools/bench/bare-server.ts", [folder]);
    const [urls] = await Promise.race([once(child, "message"), once(child, "exit")]);
    if (!urls?.http) throw new Error("the bare server did not start");
    return use(urls).finally(() => stopProcess(child, "SIGKILL"));
  });
}
