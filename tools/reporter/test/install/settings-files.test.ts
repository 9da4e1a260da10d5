import { chmodSync, cpSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "@agentbeacon/contract";
import { describe, expect, test } from "vitest";
import { contentsOf, workplace } from "./workplace.ts";

const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/config.toml";

const CLAUDE_SETTINGS = `// Synced from my dotfiles
{
  "model": "opus", // 修复 🚀
  "permissions": { "allow": ["Bash(npm test)"], "deny": [] },
  "hooks": {
    /* The bell */
    "Stop": [
      { "hooks": [{ "type": "command", "command": "afplay bell.aiff" }] } // keep this
    ],
    "PreToolUse": []
  } // the end of the hooks
}
`;

const CODEX_SETTINGS = `# My Codex
model = "gpt-5"  # for now

[mcp_servers.docs]
command = 'docs-server'

# Work
[projects."/home/dev/shop"]
trust_level = "trusted"
# the end
`;

const SAVED_AS = {
  "as they are": (text) => text,
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "with a byte order mark": (text) => `\uFEFF${text}`,
  "with tabs": (text) => text.replace(/^ +/gm, (spaces) => "\t".repeat(spaces.length / 2)),
  "without a last line break": (text) => text.trimEnd(),
  "with trailing commas": (text) => text.replace('"PreToolUse": []', "$&,").replace("} // keep", "}, // keep"),
};

function connectBoth(save = SAVED_AS["as they are"]) {
  const machine = workplace({ [CLAUDE]: save(CLAUDE_SETTINGS), [CODEX]: save(CODEX_SETTINGS) });
  const before = machine.contents();
  expect([machine.connect("claude-code").error, machine.connect("codex").error]).toEqual([undefined, undefined]);
  return { machine, before };
}

/** Whether every character of the original is still there, in order: nothing but insertions. */
function onlyAddsTo(original: string, edited: string) {
  let kept = 0;
  for (const unit of edited.split("")) if (unit === original[kept]) kept++;
  return kept === original.length;
}

describe.each(Object.entries(SAVED_AS))("settings saved %s", (_name, save) => {
  test("keep every comment and every other hook, and only gain entries", () => {
    const { machine, before } = connectBoth(save);
    for (const name of [CLAUDE, CODEX]) {
      expect(onlyAddsTo(before[name], machine.text(name))).toBe(true);
      expect(new Set(machine.text(name).match(/\r?\n/g))).toEqual(new Set(before[name].match(/\r?\n/g)));
      expect(machine.text(name).lastIndexOf("\uFEFF")).toBe(before[name].lastIndexOf("\uFEFF"));
    }
    expect(machine.text(CLAUDE)).toMatch(/bell\.aiff" }] }, \/\/ keep this/);
    expect(machine.settings(CLAUDE).hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
      "afplay bell.aiff",
      expect.stringContaining("/launcher/agentbeacon.sh hook claude-code"),
    ]);
    expect(machine.text(CODEX)).toMatch(/^\[mcp_servers\.agentbeacon]\r?\ncommand = .\/bin\/sh.\r?$/m);
  });

  test("keep what the person changes while connected, and lose only our entries", () => {
    const { machine, before } = connectBoth(save);
    const change = (text) => text.replace(/opus|gpt-5/, "another");
    for (const name of [CLAUDE, CODEX]) machine.write(name, change(machine.text(name)));
    machine.disconnect();
    expect(machine.text(CLAUDE)).toBe(change(before[CLAUDE]));
    expect(machine.text(CODEX).trimEnd()).toBe(change(before[CODEX]).trimEnd());
  });
});

describe("connecting twice is the same as once, and disconnecting gives the files as they were", () => {
  const names = [
    ...[CLAUDE, ".claude.json", ".codex/hooks.json", ".gemini/settings.json", ".config/opencode/opencode.jsonc"],
    ...[".copilot/mcp-config.json", ".cursor/hooks.json", ".cursor/mcp.json", ".kiro/agents/mine.json"],
  ];
  const filled = (json, toml) => ({ ...Object.fromEntries(names.map((name) => [name, json])), [CODEX]: toml });

  test.each([
    ["no files", {}],
    ["empty files", filled("", "")],
    ["only comments", filled("// nothing yet", "# nothing yet")],
    ["one line", filled('{"a":1,"hooks":{ },"mcpServers":{}}', 'mcp_servers = { docs = { command = "x" } }')],
    ["full files", filled(CLAUDE_SETTINGS, CODEX_SETTINGS)],
  ])("for all seven agents, from %s", (_name, files) => {
    const machine = workplace(files);
    const before = machine.contents();
    for (const agent of AGENTS) expect(machine.connect(agent, "2.9.0").error).toBeUndefined();
    const once = machine.contents();
    const again = AGENTS.flatMap((agent) => machine.connect(agent, "2.9.0").files);
    expect(new Set(again.map(({ action }) => action))).toEqual(new Set(["keep"]));
    expect(machine.contents()).toEqual(once);

    expect(machine.disconnect().map(({ agent }) => agent)).toEqual(AGENTS);
    expect(machine.contents()).toEqual(before);
    expect(machine.disconnect()).toEqual([]);
  });
});

test.each([
  ["a missing comma", '{\n  "a": 1\n  "b": 2\n}', "line 3 is not valid JSON (comma expected)"],
  ["a missing comma and CRLF", '{\r\n  "a": 1\r\n  "b": 2\r\n}', "line 3 is not valid JSON"],
  ["curly quotes", "{\n  “model”: 1\n}", "line 2 is not valid JSON"],
  ["a merge conflict", '{\n<<<<<<< HEAD\n"a": 1\n}', "line 2 is not valid JSON"],
  ["a list for its root", "[]", "it must hold a JSON object"],
  ["a text for a list", '{ "mcpServers": "none" }', '"mcpServers" must be an object'],
  ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "it is not saved as UTF-8"],
  ["Latin-1", Buffer.from('{ "name": "é" }', "latin1"), "it is not saved as UTF-8"],
])("a file with %s is named with its fault, and none of that agent's files is touched", (_name, text, fault) => {
  const machine = workplace({ [CLAUDE]: CLAUDE_SETTINGS, ".claude.json": text });
  const before = machine.contents();
  expect(machine.connect("claude-code").error).toContain(`${machine.path(".claude.json")}: ${fault}`);
  expect(machine.contents()).toEqual(before);
});

test("TOML with stray spaces and mixed line endings only gains the server's table", () => {
  const untidy = 'model = "x"  \r\n   \nnotes = """\na  \nb"""\nbig = 9007199254740993\n';
  const machine = workplace({ [CODEX]: untidy });
  expect(machine.connect("codex").error).toBeUndefined();
  expect(machine.text(CODEX)).toContain(`${untidy}\r\n[mcp_servers.agentbeacon]\r\n`);
  machine.disconnect();
  expect(machine.text(CODEX)).toBe(untidy);
});

test("broken TOML is left alone, with its line named and its text not shown", () => {
  const machine = workplace({ [CODEX]: 'model = "x"\nkey = "sk-secret\n' });
  const { error } = machine.connect("codex");
  expect(error).toContain("config.toml: line 2 is not valid TOML");
  expect(error).not.toContain("sk-secret");
  expect(Object.keys(machine.contents())).toEqual([".codex", CODEX]);
});

test("a file that breaks while connected is left alone by disconnect, and cleaned once it is mended", () => {
  const { machine, before } = connectBoth();
  const connected = machine.text(CLAUDE);
  machine.write(CLAUDE, `${connected}}`);
  expect(machine.disconnect()[0].error).toMatch(/settings\.json: line \d+/);
  machine.write(CLAUDE, connected);
  machine.disconnect();
  expect(machine.contents()).toEqual(before);
});

test("linked dotfiles stay links, also one whose target does not exist yet, and modes stay", () => {
  const machine = workplace({ "dotfiles/claude.json": CLAUDE_SETTINGS });
  chmodSync(machine.path("dotfiles/claude.json"), 0o664);
  mkdirSync(machine.path(".claude"));
  symlinkSync("../dotfiles/claude.json", machine.path(CLAUDE));
  symlinkSync("dotfiles/state.json", machine.path(".claude.json"));
  const mode = (name) => statSync(machine.path(name)).mode & 0o777;

  machine.connect("claude-code");
  expect(machine.text("dotfiles/claude.json")).toContain("agentbeacon.sh");
  expect(machine.text("dotfiles/state.json")).toContain("agentbeacon.sh mcp");
  expect([mode(CLAUDE), mode(".claude.json")]).toEqual([0o664, 0o600]);

  machine.disconnect();
  expect(contentsOf(machine.path("dotfiles"))).toEqual({ "claude.json": CLAUDE_SETTINGS });
  expect([CLAUDE, ".claude.json"].map((name) => lstatSync(machine.path(name)).isSymbolicLink())).toEqual([true, true]);
  expect(mode(CLAUDE)).toBe(0o664);
});

test("a read-only file, as Nix makes, is left alone", () => {
  const machine = workplace({ [CLAUDE]: "{}" });
  chmodSync(machine.path(CLAUDE), 0o444);
  expect(machine.connect("claude-code").error).toContain("settings.json: it is read-only");
  expect(machine.text(CLAUDE)).toBe("{}");
});

test("each changed file is backed up where only its owner can read it", () => {
  const { machine } = connectBoth();
  const folder = join(machine.user.paths.home, "backups");
  const backups = Object.entries(contentsOf(folder)).filter(([, text]) => text !== null);
  expect(backups.map(([, text]) => text)).toEqual([CLAUDE_SETTINGS, CODEX_SETTINGS]);
  expect(backups.map(([name]) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("a hook that the person put beside ours stays, and a copy of ours goes", () => {
  const machine = workplace();
  machine.connect("claude-code");
  const settings = JSON.parse(machine.text(CLAUDE));
  settings.hooks.Stop = [...settings.hooks.Stop, structuredClone(settings.hooks.Stop[0])];
  settings.hooks.Stop[0].hooks.push({ type: "command", command: "node /my/hook.cjs stop" });
  machine.write(CLAUDE, JSON.stringify(settings, null, 2));

  machine.connect("claude-code");
  expect(machine.settings(CLAUDE).hooks.Stop).toEqual([settings.hooks.Stop[0]]);
  machine.disconnect();
  expect(machine.settings(CLAUDE)).toEqual({ hooks: { Stop: [{ hooks: [settings.hooks.Stop[0].hooks[1]] }] } });
});

test("after the package moves nothing changes, and after the home folder does its entries are replaced where they stand", () => {
  const { machine, before } = connectBoth();
  const { paths } = machine.user;
  const connected = JSON.stringify(machine.contents());
  function connectAgain() {
    for (const agent of ["claude-code", "codex"]) machine.connect(agent);
    return JSON.stringify(machine.contents());
  }
  paths.dist = "/srv/beacon/dist";
  expect(connectAgain()).toBe(connected);

  const first = paths.home;
  paths.home = join(machine.root, "copied");
  cpSync(first, paths.home, { recursive: true });
  expect(connectAgain()).toBe(connected.replaceAll(first, paths.home));
  machine.disconnect();
  expect(machine.contents()).toEqual(before);
});

test("connecting with a new, empty home folder takes the old one's launcher out", () => {
  const { machine } = connectBoth();
  const first = machine.user.paths.home;
  machine.user.paths.home = join(machine.root, "new");
  for (const agent of ["claude-code", "codex"]) machine.connect(agent);
  expect(JSON.stringify(machine.contents())).not.toContain(first);
});

test("a server that was set up by hand gives way, with its token, and comes back", () => {
  const byHand = '[mcp_servers.agentbeacon]\nurl = "http://pi.local:8787/mcp"\nbearer_token_env_var = "TOKEN"\n';
  const machine = workplace({ [CODEX]: byHand });
  const original = machine.settings(CODEX);
  machine.connect("codex");
  expect(Object.keys(machine.settings(CODEX).mcp_servers.agentbeacon)).toEqual(["command", "args"]);
  machine.write(CODEX, `model = "x"\n${machine.text(CODEX)}`);
  machine.disconnect();
  expect(machine.settings(CODEX)).toEqual({ model: "x", ...original });
});

test("disconnect finds our entries after AgentBeacon's own folder was deleted", () => {
  const { machine } = connectBoth();
  rmSync(machine.user.paths.home, { recursive: true });
  machine.disconnect();
  expect(JSON.stringify(machine.contents())).not.toContain("agentbeacon");
  expect(machine.text(CLAUDE)).toContain('"afplay bell.aiff" }] } // keep this');
});

test("disconnect finds a settings folder that only the environment of connect named", () => {
  const machine = workplace();
  machine.user.env = { CLAUDE_CONFIG_DIR: machine.path("work"), CODEX_HOME: machine.path("other") };
  machine.connect("claude-code");
  machine.connect("codex");
  expect(readFileSync(machine.path("work/.claude.json"), "utf8")).toContain("agentbeacon.sh mcp");
  expect(Object.keys(machine.contents())).toContain("other/hooks.json");
  machine.user.env = {};
  machine.disconnect();
  expect(machine.contents()).toEqual({});
});
