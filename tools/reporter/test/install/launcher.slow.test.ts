import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { readTextFile } from "@agentbeacon/contract/home";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { startGateway } from "../../../../test/support/gateway.ts";
import { fingerprint } from "../../src/install/installed.ts";
import { bash, event, launchedMachine, QUIET, runProgram } from "../support/launched.ts";

const PROMPT = event("UserPromptSubmit", { prompt: "Fix the checkout" });

async function connected(agent = "claude-code") {
  const [gateway, machine] = [await startGateway(), launchedMachine()];
  await machine.connect(gateway, agent);
  return { gateway, machine };
}

function put(path, content, mode = 0o755) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** So that the search for a Node finds only what the test has put there. */
function hideSystemNode({ launcher }) {
  writeFileSync(launcher, readFileSync(launcher, "utf8").replace(/ \/opt\/homebrew\/.*;/, ";"));
}

test.each([
  ["nvm", ".nvm/versions/node/vVERSION/bin/node"],
  ["mise", ".local/share/mise/installs/node/VERSION/bin/node"],
  ["fnm", "Library/Application Support/fnm/node-versions/vVERSION/installation/bin/node"],
  ["Volta", ".volta/tools/image/node/VERSION/bin/node"],
])(
  "hooks outlive a version that %s removes with the package in it, and pass over one that is too old",
  async (_, layout) => {
    const { gateway, machine } = await connected();
    const node = (version) => join(machine.userHome, layout.replace("VERSION", version));
    hideSystemNode(machine);
    machine.setNode(node("20.19.0"));
    rmSync(machine.app, { recursive: true });
    const pretendsOld = `Object.defineProperty(process.versions, "node", { value: "18.20.0" });`;
    put(node("18.20.0"), `#!/bin/sh\n[ "$1" = -p ] && exec '${process.execPath}' -p '${pretendsOld}'"$2"`);
    put(node("22.12.0"), `#!/bin/sh\nexec '${process.execPath}' "$@"`);

    expect(await machine.hook(bash("PermissionRequest", "make"))).toEqual(QUIET);
    await expect.poll(gateway.sessions).toMatchObject([{ status: "needs_attention" }]);
  },
);

test("after the package moves, the status tool works, and a running one can still start a courier", async () => {
  const { gateway, machine } = await connected();
  const { command, args } = JSON.parse(readFileSync(join(machine.userHome, ".claude.json"), "utf8")).mcpServers
    .agentbeacon;
  async function startServer() {
    const client = new Client({ name: "claude-code", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: machine.env }));
    onTestFinished(() => client.close());
    return (sessionId) => client.callTool({ name: STATUS_TOOL, arguments: { status: "failed", sessionId } });
  }
  const declareBefore = await startServer();
  renameSync(machine.app, `${machine.app}-moved`);
  await declareBefore("before");
  await expect.poll(gateway.sessions).toMatchObject([{ sessionId: "before", agent: "claude-code" }]);
  await (await startServer())("after");
  await expect.poll(gateway.sessions).toHaveLength(2);
});

test("with no Node left, the person is told at each prompt, once on the desktop, and by doctor and run", async () => {
  const { machine } = await connected();
  const shown = join(machine.userHome, "shown");
  put(join(machine.bin, "notify-send"), `#!/bin/sh\necho "$3" >> '${shown}'`);
  hideSystemNode(machine);
  machine.setNode(join(machine.userHome, "versions/20/bin/node"));

  const prompted = await machine.hook(PROMPT);
  expect([prompted.code, JSON.parse(prompted.stdout)]).toEqual([
    0,
    { systemMessage: expect.stringContaining("no Node") },
  ]);
  expect(await machine.hook(bash("PreToolUse", "make"))).toMatchObject({ code: 0, stdout: "" });
  await expect.poll(() => readFileSync(shown, "utf8")).toMatch(/^.*no Node.*\n$/);
  expect(machine.log()).toMatch(/^\S+ launcher: .*no Node.*\n$/);
  expect((await machine.doctor())["claude-code"]).toMatchObject({
    state: "failed",
    detail: expect.stringContaining("no Node 20.19 or later."),
  });
  expect(await machine.run("run", "--", "claude")).toMatchObject({
    code: 72,
    stderr: expect.stringContaining("no Node"),
  });

  symlinkSync(process.execPath, join(machine.bin, "node"));
  expect(await machine.hook(PROMPT)).toEqual(QUIET);
});

test("a host and a container share their settings, each reports as itself, and either can leave", async () => {
  const [gateway, claudeFolder] = [await startGateway(), scratchFolder()];
  const [host, container] = [launchedMachine({ claudeFolder }), launchedMachine({ claudeFolder })];
  const settings = join(claudeFolder, "settings.json");
  writeFileSync(settings, '{ "model": "opus" }');
  async function promptOn(side, away, session_id) {
    renameSync(away.home, `${away.home}-away`);
    // A long input must be read also where nothing takes it.
    for (const payload of [PROMPT, bash("PreToolUse", "make")]) {
      const long = { ...payload, session_id, more: "x".repeat(900_000) };
      expect(await side.hook(long, { PATH: "/usr/bin:/bin" })).toEqual(QUIET);
    }
    renameSync(`${away.home}-away`, away.home);
  }
  const keys = async () => (await gateway.sessions()).map(({ key }) => key).sort();

  await host.connect(gateway);
  const hostOnly = readFileSync(settings, "utf8");
  await promptOn(container, host, "unheard");
  await container.connect({ url: gateway.url, token: gateway.machineEnv("Studio").AGENTBEACON_TOKEN });
  await promptOn(container, host, "inside");
  await expect.poll(keys).toEqual(["Studio:claude-code:inside"]);
  expect(await host.connect(gateway)).not.toContain("edit ");
  for (const side of [host, container]) expect((await side.doctor())["claude-code"].state).not.toBe("failed");

  expect((await container.run("disconnect")).stdout).toContain(`stay for ${host.launcher}`);
  expect(readFileSync(settings, "utf8")).toBe(hostOnly);
  await promptOn(host, container, "outside");
  await expect.poll(keys).toEqual(["MB16:claude-code:outside", "Studio:claude-code:inside"]);
  await host.run("disconnect");
  expect(readFileSync(settings, "utf8")).toBe('{ "model": "opus" }');
});

test("a container that has the home folder but no package is silent", async () => {
  const { machine } = await connected();
  rmSync(machine.app, { recursive: true });
  for (const payload of [PROMPT, bash("PreToolUse", "make")])
    expect(await machine.hook(payload, { HOME: "/home/container" })).toEqual(QUIET);
  expect([machine.courier(), machine.log()]).toEqual([undefined, ""]);
});

test.each(["/bin/dash", "/bin/bash", "/bin/busybox"])(
  "under %s, neither a Node that crashes nor a damaged launcher refuses a tool call",
  async (shell) => {
    const { machine } = await connected();
    machine.shell = join(machine.bin, "sh");
    symlinkSync(shell, machine.shell);
    put(join(machine.bin, "crashes"), "#!/bin/sh\nexit 2");
    machine.setNode(join(machine.bin, "crashes"));
    expect(await machine.hook(bash("PreToolUse", "make"))).toEqual(QUIET);
    writeFileSync(machine.launcher, readFileSync(machine.launcher, "utf8").replace(/(?<=^hook\(\) \{\n).*/ms, ""));
    expect(await machine.hook(bash("PreToolUse", "make"))).toMatchObject({ code: 0, stdout: "" });
  },
);

test.each(["/bin/sh", "/bin/bash"])("a tool call's hook runs once when the agent's shell is %s", async (shell) => {
  const { gateway, machine } = await connected();
  machine.countNodeStarts();
  const input = JSON.stringify(bash("PreToolUse", "make"));
  expect(await runProgram(shell, ["-c", machine.command("PreToolUse")], machine.env, input)).toEqual(QUIET);
  expect(machine.nodeStarts()).toBe(1);
  await expect.poll(gateway.sessions).toMatchObject([{ status: "working" }]);
});

/** Codex as the first release connected it, with its hooks trusted. */
async function connectedByFirstRelease() {
  const { gateway, machine } = await connected("codex");
  await machine.run("disconnect", "--agent", "codex");
  const site = { node: process.execPath, dist: join(machine.app, "dist/"), home: machine.home };
  const [hooksFile, configFile] = ["hooks.json", "config.toml"].map((name) => join(machine.userHome, ".codex", name));
  const handler = {
    type: "command",
    command: `${site.node} ${site.dist}hook.cjs codex --home ${site.home}`,
    timeout: 10,
  };
  const server = {
    command: site.node,
    args: [`${site.dist}agentbeacon.cjs`, "mcp", "--agent", "codex", "--home", site.home],
  };
  const identity = {
    event_name: "stop",
    hooks: [{ async: false, command: handler.command, timeout: 10, type: "command" }],
  };
  const trust = `[hooks.state."${hooksFile}:stop:0:0"]\ntrusted_hash = "sha256:${fingerprint(JSON.stringify(identity))}"\n`;
  const hooks = JSON.stringify({ hooks: { Stop: [{ hooks: [handler] }] } }, null, 2);
  put(hooksFile, hooks, 0o600);
  put(
    configFile,
    `[mcp_servers.agentbeacon]\ncommand = "${server.command}"\nargs = ${JSON.stringify(server.args)}\n\n${trust}`,
    0o600,
  );
  const record = (path, setting, written) => [
    path,
    { agent: "codex", file: { path, settings: [setting] }, site, original: null, written },
  ];
  const files = Object.fromEntries([
    record(hooksFile, { kind: "hook", at: ["hooks", "Stop"], value: handler, grouped: true }, fingerprint(hooks)),
    record(configFile, { kind: "server", at: ["mcp_servers", "agentbeacon"], value: server }, null),
  ]);
  writeFileSync(join(machine.home, "installed.json"), JSON.stringify({ v: 1, files }));
  return {
    gateway,
    machine,
    oldHook: () => runProgram("/bin/sh", ["-c", handler.command], machine.env, JSON.stringify(PROMPT)),
    settings: () => [hooksFile, configFile].map((path) => readTextFile(path) ?? "").join(""),
  };
}

test("the first release's hooks go on working, and connect replaces them and announces Codex's trust step", async () => {
  const { gateway, machine, oldHook, settings } = await connectedByFirstRelease();
  expect(await oldHook()).toEqual(QUIET);
  await expect.poll(gateway.sessions).toMatchObject([{ agent: "codex", status: "working" }]);
  expect((await machine.doctor()).codex).toMatchObject({
    state: "warning",
    detail: expect.stringContaining("earlier version"),
  });

  expect((await machine.run("connect", "--dry-run", "--agent", "codex")).stdout).toContain("trust them once more");
  await machine.connect(gateway, "codex");
  expect(settings()).not.toContain(machine.app);
  // A Codex that is still running calls the hook that it was started with, which proves no trust in the new one.
  await oldHook();
  expect((await machine.doctor()).codex).toMatchObject({
    state: "failed",
    detail: expect.stringMatching(/not trusted: .*\bStop/),
  });
  expect(await machine.connect(gateway, "codex")).not.toContain("trust them once more");
});

test("disconnect takes the first release's entries out", async () => {
  const { machine, settings } = await connectedByFirstRelease();
  expect(await machine.run("disconnect")).toMatchObject({ code: 0 });
  expect(settings()).not.toContain(machine.app);
});
