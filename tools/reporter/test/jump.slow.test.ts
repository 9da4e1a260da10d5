import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptFile } from "./run/support/shell.ts";
import { startPanes } from "./support/panes.ts";

const refused = (why) => ({ shown: false, why: expect.stringMatching(why) });

test("jump finds the right server and pane, and never one that only has the id or the variables of it", async () => {
  const { shell, jump, isInFront, onBoard, startTmux } = await startPanes();
  const first = await startTmux("first", "agent a");
  const second = await startTmux("second, with a comma", "agent b");
  second.tmux("new-session", "-d", "-s", "##{other}", "agent c");
  // A terminal that was started from a pane inherits its TMUX_PANE, and shows somewhere else.
  second.tmux("new-window", "-t", "work", "exec -a xterm script -qc 'agent windowed' /dev/null");
  second.tmux("new-window", "-t", "work", "script -qc 'agent recorded' /dev/null");
  await onBoard("a", "b", "c", "windowed", "recorded");
  expect(await jump("b")).toEqual(refused(/no terminal shows. Open it with: tmux -S '.*comma' attach -t %0$/));

  const [, client] = [await first.attach(), await second.attach()];
  expect(await jump("c")).toMatchObject({ shown: true, where: "tmux pane #{other}:0.0" });
  expect(second.shown()).toBe("%1");
  expect(await jump("windowed")).toEqual(refused(/xterm cannot be told to show/));
  expect(second.shown()).toBe("%1");
  expect(await jump("recorded")).toMatchObject({ shown: true });
  expect(second.shown()).toBe("%3");
  await jump("b");
  expect(second.shown()).toBe("%0");

  const typesAndLooks = () => client.child.stdin.write("x") && Promise.all([isInFront("b"), isInFront("c")]);
  await expect.poll(typesAndLooks).toEqual([true, false]);
  // The terminal reports that its window has lost the keyboard.
  client.child.stdin.write("\x1b[O");
  await expect.poll(() => second.tmux("list-clients", "-F", "#{client_flags}")).not.toContain("focused");
  expect(await isInFront("b")).toBe(false);

  await shell.run(`${first.line} kill-server; while ${first.line} ls; do sleep 0.05; done`);
  await (await startTmux("first", "cat")).attach();
  expect(await jump("a")).toEqual(refused(/no longer runs/));
  expect(await jump("never")).toEqual(refused(/no process of it is known/));
});

test("the command goes round the sessions with news, and says where the others are", async () => {
  const { gateway, shell, onBoard, startTmux } = await startPanes();
  const jump = (words = "") => shell.run(`agentbeacon jump ${words}`);
  expect(await jump()).toMatchObject({ code: 1, stdout: "Nothing is running.\n" });
  const place = { folder: "~/shop", resume: "cd ~/shop && codex resume far" };
  const observations = [
    { seq: 1, at: 1, agent: "codex", sessionId: "far", kind: "turn_failed", givenTitle: "Far", ...place },
  ];
  const body = { v: 1, spool: "s", sentAt: 1, observations };
  await gateway.call("/api/v1/observations", { body, token: gateway.machineEnv("Studio").AGENTBEACON_TOKEN });
  const elsewhere = '"Far" is on Studio.\n  folder  ~/shop on Studio\n  resume  cd ~/shop && codex resume far\n';
  expect(await jump()).toMatchObject({ code: 1, stdout: elsewhere, stderr: "" });

  const server = await startTmux("tmux", "agent s1");
  await onBoard("s1");
  server.tmux("split-window", "agent s2", ";", "new-window", "cat");
  await onBoard("s2");
  const client = await server.attach();
  const visited = [];
  for (let count = 0; count < 2; count++) visited.push((await jump()).code, server.shown());
  expect(visited).toEqual([0, "%0", 0, "%1"]);
  // The binding that the manual gives.
  server.tmux("bind-key", "j", "display-popup", "-EE", "agentbeacon jump");
  client.child.stdin.write("\x02j");
  await expect.poll(server.shown).toBe("%0");
  expect(await jump("s")).toMatchObject({ code: 1, stderr: expect.stringMatching(/fits 2 sessions.*:s1.*:s2/s) });

  // With the broker's topics alone, nobody learns a folder.
  const { messages } = await gateway.subscribe();
  await expect.poll(() => JSON.stringify(messages)).toContain("Far");
  expect(JSON.stringify([messages, gateway.webhook.alerts])).not.toMatch(/"folder"|"resume"/);
});

test("watch rings for a question, and its keys choose, jump, acknowledge and quit", async () => {
  const { gateway, shell, onBoard, startTmux } = await startPanes();
  const server = await startTmux("tmux", "agentbeacon watch; echo exit $?; cat");
  const screen = () => server.tmux("capture-pane", "-p", "-t", "%0");
  await server.attach();
  await expect.poll(screen).toContain("Nothing is running.");
  await gateway.report({ status: "needs_attention", sessionId: "s1", task: "Release", message: "Deploy?" });
  await expect.poll(screen).toMatch(/› ! Release.*\n +needs you: Deploy\?/);
  server.tmux("new-window", "agent s2");
  await onBoard("s2");
  await expect.poll(() => server.tmux("display", "-p", "-t", "%0", "#{window_bell_flag}")).toBe("1");
  expect((await shell.run("agentbeacon status --line")).stdout).toBe("!2 Release\n");

  server.tmux("select-window", "-t", "%0", ";", "send-keys", "Enter");
  await expect.poll(screen).toContain('"Release" cannot be shown');
  server.tmux("send-keys", "Down", "Enter");
  await expect.poll(server.shown).toBe("%1");
  server.tmux("send-keys", "-t", "%0", "a");
  await expect.poll(gateway.sessions).toMatchObject([{ acknowledged: false }, { sessionId: "s2", acknowledged: true }]);
  server.tmux("send-keys", "-t", "%0", "q");
  await expect.poll(screen).toBe("exit 0");

  await gateway.stop();
  expect(await shell.run("agentbeacon status --line")).toMatchObject({ code: 0, stdout: "? gateway away\n" });
});

test("watch keeps its lines where tmux draws emoji wider, and a long resume command copies as one line", async () => {
  const { gateway, startTmux } = await startPanes();
  const resume = `cd ~/${"deep/".repeat(20)} && codex resume far`;
  const about = { at: 1, agent: "codex", kind: "turn_failed", message: "👍🏽 ".repeat(60), resume };
  const observations = Array.from({ length: 12 }, (_, seq) => ({ ...about, seq, sessionId: `s${seq}` }));
  const body = { v: 1, spool: "s", sentAt: 1, observations };
  await gateway.call("/api/v1/observations", { body, token: gateway.machineEnv("Studio").AGENTBEACON_TOKEN });
  const server = await startTmux("tmux", "agentbeacon watch");
  const screen = () => server.tmux("capture-pane", "-p", "-J", "-t", "%0");
  await expect.poll(screen).toMatch(/^✗ failed: 12\s+› ✗ .*q quit$/s);
  server.tmux("send-keys", "Enter");
  await expect.poll(screen).toContain(`  resume  ${resume}`);
  expect(screen()).toMatch(/^✗ failed: 12\s+› ✗ /);
});

test("WezTerm and iTerm2 are asked for the agent's device, and a missing program gets one line", async () => {
  const { shell, jump, onBoard } = await startPanes();
  const inTerminal = (program, id, variables = "") =>
    shell.start(`exec -a ${program} script -qc 'tty > ${id}.tty; ${variables} agent ${id}' /dev/null`);
  inTerminal("wezterm-gui", "wez", "WEZTERM_UNIX_SOCKET=$PWD/wez.sock");
  inTerminal("/Library/iTerm2/iTermServer-3.5.0", "iterm");
  inTerminal("kitty", "kitty");
  await onBoard("wez", "iterm", "kitty");
  expect(await jump("iterm")).toEqual({ shown: false, why: "osascript is not on the PATH." });
  expect(await jump("kitty")).toEqual(refused(/allow_remote_control/));

  const here = `cd '${shell.folder}'`;
  const panes = `echo '[{"pane_id":3,"tty_name":"/dev/other"},{"pane_id":7,"tty_name":"'$(cat wez.tty)'"}]'`;
  await shell.run(
    scriptFile("wezterm", here, 'echo "$WEZTERM_UNIX_SOCKET $*" > wez.call', panes) +
      scriptFile("osascript", here, 'printf "%s\\n" "$@" > iterm.call', "echo found zsh"),
  );
  expect(await jump("wez")).toMatchObject({ shown: true, where: "WezTerm pane 7" });
  expect(shell.read("wez.call")).toBe(
    `${join(shell.folder, "wez.sock")} cli --no-auto-start activate-pane --pane-id 7\n`,
  );
  expect(await jump("iterm")).toMatchObject({ shown: true });
  expect(shell.read("iterm.call")).toMatch(new RegExp(`select p\n.*end run\n${shell.read("iterm.tty")}$`, "s"));
});

test("VS Code is asked to open only a folder that one of its windows has open", async () => {
  const { shell, jump, onBoard } = await startPanes();
  vi.stubEnv("XDG_CONFIG_HOME", shell.folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const state = { backupWorkspaces: { folders: [{ folderUri: `file://${shell.folder}/my%20shop` }] } };
  await shell.run(`mkdir -p Code/User/globalStorage 'my shop/api' 'my shop2'
    echo '${JSON.stringify(state)}' > Code/User/globalStorage/storage.json
    ${scriptFile("code", `echo "$@" > '${shell.folder}/opened'`)}`);
  const inCode = (folder, id) =>
    shell.start(`exec -a '/usr/share/code/code --type=utility' script -qc 'cd "${folder}"; agent ${id}' /dev/null`);
  inCode("my shop/api", "open");
  inCode("my shop2", "other");
  await onBoard("open", "other");
  expect(await jump("other")).toEqual(refused(/does not say in which window/));
  expect(shell.read("opened")).toBeUndefined();
  expect(await jump("open")).toMatchObject({ shown: true, rest: "Choose its terminal there." });
  expect(shell.read("opened")).toBe(`${shell.folder}/my shop\n`);
});

test("a failed run that no hook has seen has its folder and the command that resumes it", async () => {
  const { shell } = await startPanes();
  const agent = scriptFile("codex", 'cat "$RECORDINGS/codex-api-error.jsonl"', "exit 1");
  const run = "agentbeacon run --task SHOP-7 -- codex exec --json > out";
  const { stdout } = await shell.run(
    `${agent}mkdir 'my shop'; cd 'my shop'; HOME=$OLDPWD ${run}; agentbeacon status run-`,
  );
  expect(stdout).toMatch(
    /^✗ SHOP-7\n.*folder +~\/my shop on MB16\n +resume +cd ~\/'my shop' && codex resume [\w-]{36}\n$/s,
  );
});
