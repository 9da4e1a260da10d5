import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { readTextFile } from "@agentbeacon/contract/home";
import { onTestFinished } from "vitest";
import { saveConnection } from "../../../../shared/client/src/connection.ts";
import { unlessGone } from "../../../../shared/files/src/index.ts";
import { COMMAND, cli, scratchFolder } from "../../../../test/support/cli.ts";
import { livingCourier } from "../../src/courier/lock.ts";
import { canSee } from "../../src/os/processes.ts";
import { firstSpool, pathOf } from "../../src/paths.ts";
import { sendSignal } from "../../src/run/signals.ts";
import { spoolsIn } from "../../src/spool/choose.ts";
import { readSpoolState } from "../../src/spool/state.ts";

const AGENT = fileURLToPath(new URL("codex.mjs", import.meta.url));

const payloadOf = (event, fields) =>
  JSON.stringify({ session_id: "s1", cwd: "/home/dev/shop", hook_event_name: event, ...fields });

export function killCouriers(home) {
  for (const courier of spoolsIn(home).map(livingCourier)) {
    if (courier && canSee(courier) && courier.pid !== process.pid) sendSignal(courier.pid, "SIGKILL");
  }
}

/** A work machine with the built hook and courier as real processes. Its PATH holds only what `install` puts there. */
export function workstation({ url, token = "secret", headers = {} }, variables = {}) {
  const [home, bin] = [scratchFolder(), scratchFolder()];
  const env = { HOME: home, PATH: bin, AGENTBEACON_HOME: home, ...variables };
  saveConnection(home, { url, token, headers });
  onTestFinished(() => {
    killCouriers(home);
    // In one step, since a spare courier that is still starting would write into a folder that is half deleted.
    unlessGone(() => renameSync(home, join(bin, "home")));
  });
  return {
    home,
    env,
    paths: { node: process.execPath, dist: dirname(COMMAND), home },
    run: (args, input) => cli(args, { input, env }),
    hook: (agent, event, fields = {}, more = {}) =>
      cli(["hook", agent], { input: payloadOf(event, fields), env: { ...env, ...more } }),
    spool: () => readSpoolState(firstSpool(home)),
    log: () => readTextFile(pathOf(home, "log")) ?? "",
    /** All that is in the home folder's files. */
    onDisk: () =>
      readdirSync(home, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => readTextFile(join(parentPath, name)))
        .join("\n"),
    /** A program that prints `output`. The function that is returned gives its arguments so far. */
    install(name, output = "") {
      const calls = join(bin, `${name}.calls`);
      writeFileSync(calls, "");
      const script = `#!/bin/sh\nprintf '%s\\0' "$@" >> '${calls}'\necho '${output}'\n`;
      writeFileSync(join(bin, name), script, { mode: 0o755 });
      return () => readFileSync(calls, "utf8").split("\0").slice(0, -1);
    },
    /** A process named codex, from which hooks and commands run. */
    startAgent({ terminal = false, args = [] } = {}) {
      const words = [process.execPath, AGENT, ...args];
      const [program, ...rest] = terminal ? ["script", "-qc", `'${words.join("' '")}'`, "/dev/null"] : words;
      const child = spawn(program, rest, { env: { ...env, PATH: `${bin}:/usr/bin:/bin` }, detached: true });
      const kill = () => void (child.exitCode === null && !child.signalCode && process.kill(-child.pid, "SIGKILL"));
      onTestFinished(kill);
      const start = (command, input) => child.stdin.write(`${JSON.stringify({ command, input })}\n`);
      return {
        kill,
        start,
        async hook(event, fields = {}) {
          start(`'${process.execPath}' '${COMMAND}' hook codex; true`, payloadOf(event, fields));
          while (!String(await once(child.stdout, "data")).includes("exited"));
        },
      };
    },
  };
}

/** A server in a gateway's place, which records each request. `answer` gives `[status, body]`, or nothing to hang. */
export async function startStandIn(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const received = { headers: request.headers, batch: await json(request) };
    requests.push(received);
    const [status, body] = (await answer(received)) ?? [];
    if (status) response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const confirm = ({ batch }) => [200, { through: batch.observations.at(-1)?.seq ?? batch.after, results: [] }];
