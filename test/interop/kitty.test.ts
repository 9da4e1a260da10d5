import { expect, test } from "vitest";
import { startPanes } from "../../tools/reporter/test/support/panes.ts";

test("in the real kitty, jump chooses the window and the tab, also around a tmux", async () => {
  const { shell, jump, isInFront, onBoard, startTmux } = await startPanes({ LIBGL_ALWAYS_SOFTWARE: "1" });
  const server = await startTmux("tmux", "agent c");
  server.tmux("new-window", "cat");
  const session = ["launch agent a", "new_tab", `launch ${server.line} attach`, "new_os_window", "launch agent b"];
  const kitty = "kitty -o allow_remote_control=socket-only --listen-on unix:$PWD/kitty.sock --session $PWD/session";
  const screen = shell.start("exec Xvfb -displayfd 1 -nolisten tcp");
  await expect.poll(() => screen.printed.stdout).toMatch(/\d\n/);
  shell.start(`printf '%s\\n' "${session.join('" "')}" > session
    export DISPLAY=:${screen.printed.stdout.trim()}
    openbox --startup "${kitty}"`);
  await onBoard("a", "b", "c");
  await expect.poll(server.shown).toBe("%1");

  const ids = ["a", "b", "c"];
  const inFront = async () => (await Promise.all(ids.map(isInFront))).flatMap((is, index) => (is ? ids[index] : []));
  for (const id of ["a", "b", "c"]) {
    expect(await jump(id)).toEqual({ shown: true, where: expect.any(String) });
    await expect.poll(inFront).toEqual([id]);
  }
});
