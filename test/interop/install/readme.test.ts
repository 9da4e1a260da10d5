import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { useChromium } from "../../../gateway/dashboard/test/browser.ts";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { openAgent, REAL_AGENTS } from "../support/agents.ts";
import { startMachine } from "../support/machine.ts";
import { thinking } from "../support/model.ts";
import { startNtfy } from "../support/ntfy.ts";
import { bareMachine, commitProject, run } from "./bare-machine.ts";
import { expectDashboard } from "./dashboard.ts";

useChromium();

/** What the README has a person type, with their own ntfy server in place of ntfy.sh. */
function readCommands(clone: string, server: string) {
  const readme = readFileSync(join(clone, "README.md"), "utf8");
  const [start, second] = readme.match(/(?<=```sh\n).*?(?=\n```)/gs);
  const [link, phone, ...rest] = second.split("\n");
  expect(phone).toMatch(/^agentbeacon phone +#/);
  const [addToken] = /agentbeacon token add NAME/.exec(readme);
  return { start, link, phone: `agentbeacon phone --server ${server}`, rest, addToken };
}

/** Runs lines that end in `npm start`, until it serves. Returns what kills the gateway, with the npm above it. */
async function startServing(script: string, options: object) {
  const child = spawn("sh", ["-ec", script], { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "close");
  const running = () => child.exitCode === null && child.signalCode === null;
  const kill = async () => {
    if (running()) process.kill(-child.pid, "SIGKILL");
    await ended;
  };
  onTestFinished(kill);
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      printed += text;
    });
  }
  await expect.poll(() => printed.includes("is serving") || !running(), { timeout: 240_000 }).toBe(true);
  expect(printed).toContain("is serving");
  return kill;
}

test("from a fresh clone and the README, the real Claude Code's dialogs reach a real ntfy, also after `token add` and a kill", {
  timeout: 900_000,
}, async () => {
  const ntfy = await startNtfy();
  const machine = await startMachine("claude-code");
  onTestFinished(machine.stop);
  const root = scratchFolder();
  const { bin, env, npmEnv } = bareMachine(root, 20, ["sh", "git", "mkdir", "cat"]);
  const [repository, clone] = [join(root, "repository"), join(root, "clone")];
  await commitProject(repository, env);
  await run(["git", "clone", repository, clone], { env });
  const readme = readCommands(clone, ntfy.server);

  // The only settings beyond the README's keep the gateway off the network, and off the ports of a real one.
  const [http, mqtt] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${http}`;
  machine.write(
    ".agentbeacon/.env",
    `AGENTBEACON_HOST=127.0.0.1\nAGENTBEACON_HTTP_PORT=${http}\nAGENTBEACON_MQTT_PORT=${mqtt}\n`,
  );
  await machine.expose(url);

  // npm needs its registry, so it runs outside the agent's closed network, in the same home folder.
  const home = { HOME: machine.home, AGENTBEACON_HOME: join(machine.home, ".agentbeacon") };
  const inClone = { cwd: clone, env: { ...npmEnv, ...home } };
  const killGateway = await startServing(readme.start, inClone);
  await run(["sh", "-ec", readme.link], inClone);
  machine.prefer(bin);
  /** Types a line, and answers yes if it asks. */
  async function type(line: string) {
    const { code, stdout, stderr } = await machine.run(["sh", "-c", `echo y | ${line}`], home);
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }
  await machine.expose(ntfy.server);
  const [topic] = /http:\S+\/agentbeacon-\w+/.exec(await type(readme.phone));
  const rings = (text: string) =>
    expect
      .poll(() => ntfy.messages(topic), { timeout: 240_000, interval: 250 })
      .toContainEqual(expect.objectContaining({ message: expect.stringContaining(text), priority: 4 }));

  let printed = "";
  for (const line of readme.rest) printed += await type(line);
  await rings("Hello");
  await expectDashboard(/http:\S+\/login\/\S+/.exec(printed)[0], "Hello");
  expect(readFileSync(join(machine.home, ".agentbeacon/launcher/installs"), "utf8")).toContain(join(clone, "dist"));

  // The phone waits for two minutes after a person's last key. So all three agents get their prompts now, and think
  // until the test lets them ask: by then the person has walked away, and only the first dialog pays for that wait.
  const { shell, dialog } = REAL_AGENTS["claude-code"];
  await (await openAgent(machine, "claude-code")).close();
  async function startBuilding(part: string) {
    const [command, thought] = [`sh build.sh ${part}`, thinking()];
    machine.model.script(`Build the ${part}`, thought.step);
    const terminal = await machine.terminal(["claude", `Build the ${part}`]);
    const ask = () => {
      thought.release(shell(command));
      return terminal.sees(dialog);
    };
    return { command, ask };
  }
  const server = await startBuilding("server");
  const client = await startBuilding("client");
  const manual = await startBuilding("manual");
  await server.ask();
  await rings(server.command);

  const [, token] = /--token (\S+)/.exec(await type(readme.addToken));
  const board = async () =>
    (await fetch(`${url}/api/v1/sessions`, { headers: { authorization: `Bearer ${token}` } })).text();
  await client.ask();
  await expect.poll(board).toContain(client.command);
  // The kill comes while that dialog's alert is still held back, and the last dialog opens while no gateway runs.
  await killGateway();
  await manual.ask();
  await startServing(readme.start, inClone);
  expect(await board()).toContain(client.command);
  await rings(client.command);
  await rings(manual.command);
});
