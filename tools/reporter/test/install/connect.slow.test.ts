import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { cli, startCli } from "../../../../test/support/cli.ts";
import { freePort } from "../../../../test/support/free-port.ts";
import { startGateway } from "../../../../test/support/gateway.ts";
import { workMachine } from "./commands.ts";

const CLAUDE = ".claude/settings.json";
const THEIRS = { [CLAUDE]: '{\n  // mine\n  "model": "opus"\n}\n', ".codex/config.toml": 'model = "gpt-5"\n' };

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("the line that `token add` prints connects the agents, and disconnect gives their files back", async () => {
  const gateway = await startGateway();
  const machine = workMachine(THEIRS);
  const before = machine.contents();
  const printed = (await cli(["token", "add", "Laptop"], { env: gateway.env })).stdout;
  const words = /agentbeacon (connect .*)/.exec(printed)[1].split(" ");

  const { code, stdout, stderr } = await machine.run(words, { input: "y\r\n" });
  expect(code).toBe(0);
  expect(stdout).toContain("knows this machine as Laptop");
  expect(stdout).toMatch(/Claude Code 2\.1\.358\n {2}edit +~\/\.claude\/settings\.json: .*PermissionRequest/);
  expect(stdout).toContain("Start `codex` once, and trust");
  expect(stdout + stderr + JSON.stringify(machine.contents())).not.toContain(words.at(-1));
  expect(statSync(machine.connectionFile).mode & 0o777).toBe(0o600);
  await machine.hook();
  await expect.poll(gateway.sessions).toMatchObject([{ key: "Laptop:claude-code:s1", status: "needs_attention" }]);

  const again = JSON.parse((await machine.run(["connect", "--yes", "--json"])).stdout);
  expect(again.agents.flatMap(({ files }) => files.map(({ action }) => action))).toEqual(Array(4).fill("keep"));

  const connected = machine.contents();
  expect((await machine.run(["disconnect", "--dry-run"])).stdout).toContain("The token would be forgotten.");
  expect(machine.contents()).toEqual(connected);
  await machine.run(["disconnect", "--agent", "codex"]);
  expect([machine.text(CLAUDE), existsSync(machine.connectionFile)]).toEqual([connected[CLAUDE], true]);
  expect((await machine.run(["disconnect"])).code).toBe(0);
  expect([machine.contents(), existsSync(machine.connectionFile)]).toEqual([before, false]);
});

test("on the gateway's own machine, connect needs no address or token, also after a disconnect", async () => {
  const machine = workMachine();
  const ports = { AGENTBEACON_HTTP_PORT: await freePort(), AGENTBEACON_MQTT_PORT: await freePort() };
  const serving = startCli(["serve", "--init"], { env: { ...machine.env, ...ports, AGENTBEACON_HOST: "127.0.0.1" } });
  await expect.poll(() => serving.stdout).toContain("agentbeacon connect");

  expect(await machine.run(["connect"], { input: "yes\n" })).toMatchObject({ code: 0 });
  expect(machine.text(CLAUDE)).toContain("agentbeacon.sh hook claude-code");
  await machine.run(["disconnect"]);
  expect(existsSync(machine.path(CLAUDE))).toBe(false);
  expect(await machine.run(["connect", "--yes"])).toMatchObject({ code: 0 });
});

test("a dry run, a no, and any wrong address or token change nothing, and say why", async () => {
  const { url, token, call } = await startGateway();
  const viewer = (await call("/api/v1/tokens", { body: { name: "Display" } })).body.token;
  const other = await serve((_request, response) => response.end("{}"));
  const machine = workMachine(THEIRS);
  const before = machine.contents();
  const cases = [
    [[url, "--token", token, "--dry-run"], 0, "Nothing was changed."],
    [[url, "--token", token], 1, "nothing was changed. Add --yes"],
    [["--yes"], 1, "not connected to a gateway"],
    [[url, "--yes"], 1, "--token is missing"],
    [[url, "--token", "wrong", "--yes"], 1, "refused this machine's token"],
    [[url, "--token", `“${token}”`, "--yes"], 1, "Copy it again, without quotes"],
    [[url, "--token", viewer, "--yes"], 1, "is a viewer token"],
    [[other, "--token", token, "--yes"], 1, "is not an AgentBeacon gateway"],
    [[`127.0.0.1:${await freePort()}`, "--token", token, "--yes"], 1, "cannot reach the gateway"],
    [[url, "--token", token, "--header", "secret", "--yes"], 1, "must look like 'Name: value'"],
  ];
  for (const [words, status, says] of cases) {
    const { code, stdout, stderr } = await machine.run(["connect", ...words]);
    expect([code, stdout + stderr]).toEqual([status, expect.stringContaining(says)]);
  }
  expect([machine.contents(), existsSync(machine.home)]).toEqual([before, false]);
});

test("a broken settings file is named and left alone, and the other agents are connected", async () => {
  const broken = '{\n  "a": 1\n  "b": 2\n}';
  const machine = workMachine({ ...THEIRS, [CLAUDE]: broken });
  const { code, stderr } = await machine.connect(await startGateway());
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${machine.path(CLAUDE)}: line 3 is not valid JSON`)]);
  expect(machine.text(CLAUDE)).toBe(broken);
  expect(machine.text(".codex/hooks.json")).toContain("agentbeacon.sh hook codex");
});

test("behind an access proxy, the saved headers go with every report, and never to another address", async () => {
  const gateway = await startGateway();
  const url = await serve((incoming, response) => {
    const { method, headers } = incoming;
    if (headers["cf-access-client-secret"] !== "open sesame") return response.writeHead(403).end("<h1>Sign in</h1>");
    const passOn = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(
      request(gateway.url + incoming.url, { method, headers }, passOn).on("error", () => response.destroy()),
    );
  });
  const machine = workMachine();
  const proxied = { url, token: gateway.token };
  expect((await machine.connect(proxied)).stderr).toContain("any proxy or access rule in front of it");
  expect(await machine.connect(proxied, "--header", "CF-Access-Client-Secret: open sesame")).toMatchObject({ code: 0 });
  await machine.hook();
  await expect.poll(gateway.sessions).toHaveLength(1);

  expect((await machine.run(["connect", gateway.url, "--yes"])).stderr).toContain("--token is missing");
  await machine.connect(gateway);
  expect(JSON.parse(readFileSync(machine.connectionFile, "utf8")).headers).toEqual({});
});
