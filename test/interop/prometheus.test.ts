import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { startGateway } from "../support/gateway.ts";
import { condaBin } from "./support/conda.ts";

test("a real Prometheus scrapes the gateway with a viewer's token, set up as the manual says", async () => {
  const program = join(condaBin("prometheus"), "prometheus");
  const gateway = await startGateway();
  await gateway.report({ status: "needs_attention" });
  const made = await gateway.cli(["token", "add", "prometheus", "--viewer", "--read-only", "--json"], {
    env: gateway.env,
  });

  const cwd = scratchFolder();
  writeFileSync(join(cwd, "token"), `${JSON.parse(made.stdout).token}\n`);
  const job = {
    job_name: "agentbeacon",
    scrape_interval: "1s",
    authorization: { credentials_file: "token" },
    static_configs: [{ targets: [`127.0.0.1:${gateway.httpPort}`] }],
  };
  writeFileSync(join(cwd, "prometheus.yml"), JSON.stringify({ scrape_configs: [job] }));
  const address = `127.0.0.1:${await freePort()}`;
  const prometheus = spawn(program, [`--web.listen-address=${address}`], { cwd, env: {}, stdio: "ignore" });
  onTestFinished(async () => {
    if (prometheus.kill("SIGKILL")) await once(prometheus, "exit");
  });

  async function asking() {
    const query = new URLSearchParams({ query: "agentbeacon_sessions > 0" });
    return (await (await fetch(`http://${address}/api/v1/query?${query}`)).json()).data.result;
  }
  await expect
    .poll(asking, { timeout: 60_000, interval: 500 })
    .toMatchObject([{ metric: { status: "needs_attention", acknowledged: "false" }, value: [expect.anything(), "1"] }]);
});
