import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { ADAPTERS } from "../src/agents/adapters.ts";
import { whereaboutsOf } from "../src/agents/resume.ts";
import { outgoing } from "../src/privacy/outgoing.ts";
import { atDialog, createDesk } from "./support/desk.ts";

function atHome(home) {
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const UUID = "ec69279d-4093-4144-97db-449183881e28";

test("a session has the folder it began in and its resume command, and its alerts and tool calls have neither", async () => {
  atHome("/home/dev");
  const desk = createDesk({ HOLD: 0, DESK_WINDOW: 0 });
  await atDialog(desk, "claude-code", "ls", { sessionId: UUID, env: { CLAUDE_PROJECT_DIR: "/home/dev/my work" } });
  expect(desk.session()).toMatchObject({ folder: "~/my work", resume: `cd ~/'my work' && claude --resume ${UUID}` });
  const others = [
    ...desk.world.alerts.map(({ session }) => session),
    desk.sent.find(({ kind }) => kind === "activity"),
  ];
  expect(others.map(({ folder, resume }) => folder ?? resume)).toEqual([undefined, undefined]);
});

test("with SEND_TEXT off, neither leaves the machine", async () => {
  const desk = createDesk({}, { sendText: false });
  await atDialog(desk, "codex");
  expect(JSON.stringify(desk.sent)).not.toMatch(/shop|resume/);
});

test.each([
  ["codex", "01a2c307-34cc-7921-83c7-c750ab20a232", "codex resume 01a2c307-34cc-7921-83c7-c750ab20a232"],
  ["opencode", "ses_4a1b9c7d2ffeXk3PqR8sT1uVwZ", "opencode --session ses_4a1b9c7d2ffeXk3PqR8sT1uVwZ"],
  ["copilot", UUID, `copilot --resume=${UUID}`],
  ["gemini", UUID, `gemini --resume ${UUID}`],
])("the command of %s passes the masking", (agent, id, command) => {
  atHome("/home/dev");
  const sent = outgoing({ kind: "prompt", ...whereaboutsOf("/home/developer/shop", ADAPTERS[agent], id) }, true);
  expect(sent).toMatchObject({ folder: "/home/developer/shop", resume: `cd /home/developer/shop && ${command}` });
});

test("a shell takes any folder's name as text", () => {
  const home = realpathSync(scratchFolder());
  atHome(home);
  const folder = join(home, "it's  $(echo x) `y` \\ ; * ü");
  mkdirSync(folder);
  const { resume } = whereaboutsOf(folder, { resume: () => ["pwd"] }, "s1");
  expect(execFileSync("sh", ["-c", resume], { encoding: "utf8", env: { HOME: home } })).toBe(`${folder}\n`);
});

test.each([
  ["/srv/shop", "--dangerously-skip-permissions"],
  ["/srv/shop", "a; touch b"],
  ["/srv/two\nlines", "s1"],
  ["/srv/\x1b[2J", "s1"],
  [`/srv/ghp_${"a1B".repeat(12)}`, "s1"],
  [`/srv/${"deep/".repeat(250)}`, "s1"],
])("there is no command rather than a wrong one, for the folder %j and the id %j", async (cwd, sessionId) => {
  const desk = createDesk();
  await desk.startAgent("codex", { sessionId }).hook("UserPromptSubmit", { prompt: "fix it", cwd });
  expect(desk.session()).toMatchObject({ status: "working" });
  expect(desk.session().resume).toBeUndefined();
});
