import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { condaBin } from "./conda.ts";

/** A real ntfy server on 127.0.0.1 with one topic, until the test ends. `burst` turns its rate limit on. */
export async function startNtfy({ burst = undefined } = {}) {
  const program = join(condaBin("ntfy=2.21.0"), "ntfy");
  const address = `127.0.0.1:${await freePort()}`;
  const config = join(scratchFolder(), "server.yml");
  // A test that polls for a message would soon be over the limit on requests.
  const limit = burst ? `visitor-request-limit-burst: ${burst}` : "visitor-request-limit-exempt-hosts: 127.0.0.1";
  writeFileSync(config, `listen-http: "${address}"\nlog-level: warn\n${limit}\n`);
  const server = spawn(program, ["serve", "--config", config], { env: {}, stdio: ["ignore", "inherit", "inherit"] });
  const ended = once(server, "exit");
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  await expect.poll(async () => (await fetch(`http://${address}/v1/health`)).json()).toEqual({ healthy: true });

  const url = `http://${address}/agents`;
  return {
    url,
    server: `http://${address}`,
    /** What a phone that subscribes now is given. */
    async messages(topicUrl = url) {
      const lines = await (await fetch(`${topicUrl}/json?poll=1`)).text();
      return lines.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
    },
  };
}
