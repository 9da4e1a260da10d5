import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectAgent } from "../../src/install/connect.ts";
import { askVersions, installedAgents, namedAgents } from "../../src/install/discover.ts";
import { lastingPath } from "../../src/install/our-settings.ts";
import { fakePackage, workplace } from "./workplace.ts";

const claudeEvents = (machine) => Object.keys(machine.settings(".claude/settings.json").hooks);

test("Claude Code gets only the events that its version knows, after an update and after a downgrade", () => {
  const machine = workplace();
  expect(machine.connect("claude-code", "2.1.293").notes).toEqual([expect.stringContaining("too old for Interrupt.")]);
  const older = claudeEvents(machine);
  expect(older).toContain("PermissionRequest");
  expect(older).not.toContain("Interrupt");
  machine.connect("claude-code", "2.1.1000");
  expect(claudeEvents(machine)).toEqual([...older, "Interrupt"]);
  machine.connect("claude-code", "2.1.293");
  expect(claudeEvents(machine)).toEqual(older);
});

test("with no program to ask, Claude Code's version is read from its own file, or else said to be unknown", () => {
  const machine = workplace();
  const connect = () => connectAgent(machine.user, { agent: "claude-code", version: undefined });
  expect(connect().notes).toEqual([expect.stringContaining("Its version is unknown")]);
  expect(claudeEvents(machine)).not.toContain("PermissionRequest");
  machine.write(".claude.json", '{ "lastReleaseNotesSeen": "2.1.358" }');
  expect(connect()).toMatchObject({ version: "2.1.358", notes: [] });
  expect(claudeEvents(machine)).toContain("Interrupt");
});

test("connecting again with the program off the PATH takes no hook away", () => {
  const machine = workplace({ ".claude.json": '{ "lastOnboardingVersion": "2.0.1" }' });
  machine.connect("claude-code", "2.1.358");
  const { files } = connectAgent(machine.user, { agent: "claude-code", version: undefined });
  expect(files.map(({ action }) => action)).toEqual(["keep", "keep"]);
});

test("a home folder with spaces, quotes and dollars reaches the hook, the server and the plugin unchanged", () => {
  const machine = workplace();
  const odd = `Ann's "new" $HOME \`x\` \\ #é`;
  const home = join(machine.root, odd);
  machine.user.paths.home = home;
  const echo = "console.log(JSON.stringify(process.argv.slice(2)))";
  const plugin = "export const agentBeacon = (paths) => async () => paths;";
  const dist = fakePackage(machine.user, { "hook.cjs": echo, "mcp.js": echo, "opencode-plugin.js": plugin });
  const names = readdirSync(machine.user.userHome);
  for (const agent of ["codex", "opencode"]) machine.connect(agent);
  const printed = (program, args) =>
    JSON.parse(execFileSync(program, args, { encoding: "utf8", env: {}, stdio: ["ignore"] }));

  const { command } = machine.settings(".codex/hooks.json").hooks.Stop[0].hooks[0];
  for (const shell of ["/bin/sh", "/bin/bash", "/bin/zsh"]) {
    expect(printed(shell, ["-c", command])).toEqual(["codex", "--home", home]);
  }
  const server = machine.settings(".codex/config.toml").mcp_servers.agentbeacon;
  expect(printed(server.command, server.args)).toEqual(["codex", home]);
  const load = `${machine.text(".config/opencode/plugins/agentbeacon.js")} console.log(JSON.stringify(await AgentBeacon()));`;
  expect(printed(process.execPath, ["--input-type=module", "-e", load])).toEqual({
    node: process.execPath,
    dist,
    home,
  });

  expect(machine.connect("codex").files.map(({ action }) => action)).toEqual(["keep", "keep"]);
  machine.disconnect();
  expect(readdirSync(machine.user.userHome)).toEqual(names);
});

test("Copilot's allow rule allows the status tool and nothing else, and a deleted hook denies nothing", () => {
  const machine = workplace();
  machine.connect("copilot");
  const { hooks } = machine.settings(".copilot/hooks/agentbeacon.json");
  function answer(event, payload) {
    const { status, stdout } = spawnSync("sh", ["-c", hooks[event][0].bash], { input: JSON.stringify(payload) });
    return `${status} ${stdout}`.trim();
  }
  const ours = { toolName: "agentbeacon/agentbeacon_set_status" };
  expect(answer("permissionRequest", { cwd: "/shop", ...ours, toolInput: {} })).toBe('0 {"behavior":"allow"}');
  expect(answer("permissionRequest", { toolName: "bash", toolInput: { command: JSON.stringify(ours) } })).toBe("0");
  expect(answer("permissionRequest", { toolName: "other/tool", toolInput: ours })).toBe("0");
  expect(answer("preToolUse", { toolName: "bash" })).toBe("0");
});

test("OpenCode gets an allow rule after the person's own rules, and none where it has no rules", () => {
  const ruled = workplace({ ".config/opencode/opencode.json": '{ "permission": { "*": "ask" } }' });
  ruled.connect("opencode");
  expect(Object.entries(ruled.settings(".config/opencode/opencode.json").permission)).toEqual([
    ["*", "ask"],
    ["agentbeacon_agentbeacon_set_status", "allow"],
  ]);
  const asking = workplace({ ".config/opencode/opencode.json": '{ "permission": "ask" }' });
  expect(asking.connect("opencode").notes).toEqual([expect.stringContaining('{ "*": "ask", ')]);
  expect(asking.settings(".config/opencode/opencode.json").permission).toBe("ask");
});

test("Cursor's allow lists grow only where they exist, since a new one would override the editor's", () => {
  const machine = workplace({
    ".cursor/cli-config.json": '{ "permissions": { "allow": ["Shell(ls)"] } }',
    ".cursor/permissions.json": '{ "terminalAllowlist": [] }',
  });
  machine.connect("cursor");
  expect(machine.settings(".cursor/cli-config.json").permissions.allow).toEqual([
    "Shell(ls)",
    "Mcp(agentbeacon:agentbeacon_set_status)",
  ]);
  expect(machine.settings(".cursor/permissions.json")).toEqual({ terminalAllowlist: [] });
  expect(machine.settings(".cursor/hooks.json")).toMatchObject({
    version: 1,
    hooks: { stop: [{ command: expect.stringContaining("agentbeacon.sh hook cursor stop") }] },
  });
});

test.each([
  ["2.21.3", ["userPromptSubmit", "preToolUse", "postToolUse", "stop"]],
  ["3.0.0", []],
])("Kiro %s gets the global hook file, and hooks in its custom agents only where it needs them", (version, events) => {
  const machine = workplace({ ".kiro/agents/mine.json": '{ "name": "mine" }', ".kiro/agents/notes.md": "# {" });
  machine.connect("kiro", version);
  expect(Object.keys(machine.settings(".kiro/agents/mine.json").hooks ?? {})).toEqual(expect.arrayContaining(events));
  expect(machine.text(".kiro/agents/mine.json").includes("agentbeacon")).toBe(events.length > 0);
  expect(machine.settings(".kiro/hooks/agentbeacon.json").hooks).toContainEqual(
    expect.objectContaining({
      trigger: "Stop",
      action: { type: "command", command: expect.stringMatching(/kiro stop/) },
    }),
  );
});

test.each([
  ["claude-code", ".claude/settings.json", '{ "disableAllHooks": true }', "disableAllHooks is true"],
  ["gemini", ".gemini/settings.json", '{ "hooksConfig": { "enabled": false } }', "hooksConfig.enabled is false"],
  ["codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks is false"],
])("a setting that turns off %s's hooks is named, and not changed", (agent, name, text, cause) => {
  const machine = workplace({ [name]: text });
  const original = machine.settings(name);
  expect(machine.connect(agent).obstacles[0].detail).toContain(cause);
  expect(machine.settings(name)).toMatchObject(original);
});

test("agents are found by their program or their folder, and one that fails has no version", async () => {
  const machine = workplace({
    "bin/claude": "#!/bin/sh\necho '2.1.358 (Claude Code)'",
    ".local/bin/codex": "#!/bin/sh\necho 'needs node 22.1.0'; exit 1",
    ".cursor/mcp.json": "{}",
  });
  for (const name of ["bin/claude", ".local/bin/codex"]) chmodSync(machine.path(name), 0o755);
  machine.user.env.PATH = machine.path("bin");
  expect(await askVersions(machine.user, installedAgents(machine.user))).toEqual([
    { agent: "claude-code", version: "2.1.358" },
    { agent: "codex", version: undefined },
    { agent: "cursor", version: undefined },
  ]);
});

test("an agent may be named as people type it", () => {
  expect(namedAgents(["Claude", "codex, kiro-cli", "claude-code"])).toEqual(["claude-code", "codex", "kiro"]);
  expect(() => namedAgents(["vim"])).toThrow(/"vim" is not a known agent. Choose from: claude-code, /);
});

test("Homebrew's Node is named by the link that outlives its upgrades", () => {
  const machine = workplace({ "opt/node@22/bin/node": "" });
  expect(lastingPath(machine.path("Cellar/node@22/22.1.0/bin/node"))).toBe(machine.path("opt/node@22/bin/node"));
  expect(lastingPath(machine.path("Cellar/node/24.0.0/bin/node"))).toBe(machine.path("Cellar/node/24.0.0/bin/node"));
});
