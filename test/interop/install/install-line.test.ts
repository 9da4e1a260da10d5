import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { killCouriers } from "../../../tools/reporter/test/support/workstation.ts";
import { cli, scratchFolder } from "../../support/cli.ts";
import { startGateway } from "../../support/gateway.ts";
import { bareMachine, run } from "./bare-machine.ts";
import { expectInstalled, installedCommand, installLineIn, LINE_NEEDS } from "./install-line.ts";

const lineFrom = async (env) => installLineIn((await cli(["token", "add", "Mini"], { env })).stdout);

/** A machine whose folders have awkward names. `paste` runs a line in its shell, and says yes to what it asks. */
function newMachine(programs = LINE_NEEDS, shell = "sh") {
  const root = join(scratchFolder(), "it's a laptop");
  const machine = bareMachine(root, 20, programs);
  const TMPDIR = join(root, "tmp");
  mkdirSync(TMPDIR);
  const paste = (line: string) => run([shell, "-c", line], { env: { ...machine.npmEnv, TMPDIR }, input: "y\n" });
  const leftOver = () => readdirSync(TMPDIR).filter((name) => name.startsWith("tmp."));
  return { ...machine, paste, leftOver };
}

test("the line that a clone's gateway prints takes a machine with only Node to a hook that alerts", async () => {
  const gateway = await startGateway();
  const machine = newMachine([...LINE_NEEDS, "cat", "sleep"]);
  mkdirSync(join(machine.home, ".claude"));
  onTestFinished(() => killCouriers(join(machine.home, ".agentbeacon")));
  expect(await machine.paste(await lineFrom(gateway.env))).toMatch(
    /Put ~\/\.local\/bin first on your PATH.*Connected\./s,
  );
  expect(machine.leftOver()).toEqual([]);
  await expectInstalled(machine);

  const { hooks } = JSON.parse(readFileSync(join(machine.home, ".claude/settings.json"), "utf8"));
  const input = JSON.stringify({ session_id: "s1", hook_event_name: "Stop", last_assistant_message: "Ship it?" });
  await run(["sh", "-c", hooks.Stop[0].hooks[0].command], { env: machine.env, input });
  await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ text: "Ship it?", session: { machine: "Mini" } }]);
});

test("doctor tells another build of the same version, and its line mends that, also with a Mac's bash and shasum", async () => {
  const gateway = await startGateway();
  const machine = newMachine(["sh", "bash", "mktemp", "rm", "curl", "shasum"], "bash");
  await machine.paste(await lineFrom(gateway.env));
  appendFileSync(join(machine.home, ".local/lib/node_modules/agentbeacon-gateway/dist/hook.cjs"), "// another build");
  const printed = await run([installedCommand(machine.home), "doctor"], { env: machine.env });
  expect(printed).toMatch(/^warning +version +This machine has (\S+), build \w+, and the gateway \1, build/m);
  await machine.paste(installLineIn(printed));
  await expectInstalled(machine);
});

test("a package that was changed on its way is not installed, whatever signs the gateway's address holds", async () => {
  const gateway = await startGateway();
  const prefix = "/it's/$(echo)/[1];";
  const paths = [];
  const server = createServer(async ({ url }, response) => {
    paths.push(url);
    const tar = Buffer.from(await (await fetch(gateway.url + url.slice(prefix.length))).arrayBuffer());
    response.end(Buffer.concat([tar, Buffer.alloc(512)]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const machine = newMachine();
  const line = await lineFrom({
    ...gateway.env,
    AGENTBEACON_PUBLIC_URL: `http://127.0.0.1:${server.address().port}${prefix}`,
  });
  await expect(machine.paste(line)).rejects.toThrow("did NOT match");
  expect(paths).toEqual([expect.stringContaining(`${prefix}/api/v1/package/`)]);
  expect([existsSync(join(machine.home, ".local")), machine.leftOver()]).toEqual([false, []]);
});
