import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";

export const PASSWORD = "hunter2";

export function saved(text: string): string {
  const path = join(scratchFolder(), "file");
  writeFileSync(path, text);
  return path;
}

/** The environment of a process for which the name pi.test has this address. */
export const resolving = (address: string) => ({
  LD_PRELOAD: "libnss_wrapper.so",
  NSS_WRAPPER_HOSTS: saved(`${address} pi.test\n`),
});

/** A real proxy that wants a password, and knows pi.test as this machine. */
export async function startProxy(kind: "http" | "socks5h" = "http") {
  const port = await freePort();
  const settings = `Listen 127.0.0.1\nPort ${port}\nBasicAuth me ${PASSWORD}\nLogLevel Connect\n`;
  const [program, ...args] =
    kind === "http"
      ? ["tinyproxy", "-d", "-c", saved(settings)]
      : ["microsocks", "-i", "127.0.0.1", "-p", String(port), "-u", "me", "-P", PASSWORD];
  const child = spawn(program, args, { env: { PATH: "/usr/bin", ...resolving("127.0.0.1") }, stdio: "ignore" });
  const ended = once(child, "exit");
  const stop = async () => void (child.kill("SIGKILL") && (await ended));
  onTestFinished(stop);
  const listens = async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return socket.destroy().destroyed;
  };
  await expect.poll(listens).toBe(true);
  return { url: `${kind}://me:${PASSWORD}@127.0.0.1:${port}`, stop };
}
