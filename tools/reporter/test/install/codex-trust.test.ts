import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { installer } from "../../src/agents/codex/installer.ts";
import { fingerprint } from "../../src/install/installed.ts";
import { noteHook } from "../../src/spool/state.ts";
import { workplace } from "./workplace.ts";

const HOOKS = ".codex/hooks.json";

test("answering changes one timeout, says that Codex will ask for trust, and off restores every byte", () => {
  const { user, connect, text } = workplace();
  connect("codex");
  const before = text(HOOKS);
  user.answers = "dialogs";
  expect(connect("codex").notes).toEqual([expect.stringContaining("trust that hook again")]);
  expect(
    text(HOOKS)
      .split("\n")
      .filter((line) => !before.includes(line)),
  ).toEqual([expect.stringContaining("timeout")]);
  user.answers = "all";
  expect(connect("codex").notes).toEqual([]);
  user.answers = "off";
  expect(connect("codex").notes).toEqual([expect.stringContaining("trust that hook again")]);
  expect(text(HOOKS)).toBe(before);
});

test("the one hook that has lost Codex's trust is named, although the others have run since", () => {
  const { user, connect, text, write, path, settings } = workplace();
  connect("codex");
  const trust = Object.entries(settings(HOOKS).hooks).map(([event, [{ hooks }]]) => {
    const [{ command, timeout, type }] = hooks;
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hash = fingerprint(JSON.stringify({ event_name: name, hooks: [{ async: false, command, timeout, type }] }));
    return `[hooks.state."${path(HOOKS)}:${name}:0:0"]\ntrusted_hash = "sha256:${hash}"\n`;
  });
  write(".codex/config.toml", [text(".codex/config.toml"), ...trust].join("\n"));
  expect(installer.obstacles(user)).toEqual([]);

  user.answers = "dialogs";
  connect("codex");
  utimesSync(path(HOOKS), 1, 1);
  noteHook(user.paths.home, "codex", { launched: true });
  expect(installer.obstacles(user)).toMatchObject([{ detail: expect.stringMatching(/trusted: PermissionRequest\.$/) }]);
});
