import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";

type Run = (command: string[]) => Promise<{ code: number | null; stdout: string; stderr: string }>;

type Tmux = (...words: string[]) => Promise<string>;

export type Terminal = ReturnType<typeof paneOf>;

/** A command in a tmux window, with a person's eyes and hands. */
export async function openTerminal(run: Run, command: string[]) {
  const server = randomUUID().slice(0, 8);
  async function tmux(...words: string[]) {
    const { code, stdout, stderr } = await run(["tmux", "-u", "-f", "/dev/null", "-L", server, ...words]);
    if (code !== 0) throw new Error(`tmux ${words[0]}: ${stderr}`);
    return stdout;
  }
  await tmux("set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "140", "-y", "50", "env", ...command);
  return paneOf(tmux, server, "%0");
}

function paneOf(tmux: Tmux, server: string, pane: string) {
  const press = (...keys: string[]) => tmux("send-keys", "-t", pane, ...keys);
  const paste = (text: string) => tmux("set-buffer", "--", text, ";", "paste-buffer", "-p", "-t", pane);
  const screen = () => tmux("capture-pane", "-p", "-J", "-t", pane);
  const sees = (text: string | RegExp) => expect.poll(screen, { timeout: 60_000, interval: 100 }).toMatch(text);

  /** Dialogs ignore keys at first, against answers by accident, so a key that did nothing is pressed again. */
  async function pressUntil(key: string, done: (shown: string) => boolean) {
    let again = 0;
    async function attempt() {
      const shown = await screen();
      if (!done(shown) && performance.now() >= again) {
        await press(key);
        again = performance.now() + 2000;
      }
      return shown;
    }
    await expect.poll(attempt, { timeout: 60_000, interval: 100 }).toSatisfy(done);
  }

  async function leave(dialog: string, key: string) {
    await sees(dialog);
    await pressUntil(key, (shown) => !shown.includes(dialog));
  }

  return {
    pane,
    screen,
    sees,
    /** Keys by tmux's names, such as `Enter`, `Escape` or `y`. */
    press,
    /** Types a line and sends it. It is pasted, because an Enter right after fast typing is taken for a line break. */
    async submit(text: string) {
      await paste(text);
      await sees(text);
      // Gemini CLI takes an Enter that comes with a paste for a part of it.
      await sleep(500);
      await press("Enter");
    },
    /** Sends a slash command that leaves the screen once it is taken. Codex refuses one while it is starting up. */
    async command(text: string) {
      await paste(text);
      await leave(text, "Enter");
    },
    approve: (dialog: string) => leave(dialog, "Enter"),
    dismiss: (dialog: string) => leave(dialog, "Escape"),
    /** Moves down a dialog's list until the screen shows this choice. */
    select: (choice: RegExp) => pressUntil("Down", (shown) => choice.test(shown)),
    /** Another pane in the same window, which is made large enough for all. */
    async split(command: string[]) {
      await tmux("resize-window", "-t", pane, "-x", "280", "-y", "100");
      const id = await tmux("split-window", "-t", pane, "-P", "-F", "#{pane_id}", "env", ...command);
      await tmux("select-layout", "-t", pane, "tiled");
      return paneOf(tmux, server, id.trim());
    },
    /** Attaches a client, by a function that starts commands. The result gives the pane that the client shows. */
    async attach(start: (command: string[], variables: Record<string, string>) => { stdout: Readable }) {
      start(["script", "-qfc", `tmux -L ${server} attach`, "/dev/null"], { TERM: "xterm" }).stdout.resume();
      const shown = async () => (await tmux("list-clients", "-F", "#{pane_id}")).trim();
      await expect.poll(shown).not.toBe("");
      return shown;
    },
    kill: () => tmux("kill-pane", "-t", pane),
    close: () => tmux("kill-server"),
  };
}
