import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";

type Run = (command: string[]) => Promise<{ code: number | null; stdout: string; stderr: string }>;

export type Terminal = Awaited<ReturnType<typeof openTerminal>>;

/** A command in a tmux window, with a person's eyes and hands. */
export async function openTerminal(run: Run, command: string[]) {
  const server = randomUUID().slice(0, 8);
  async function tmux(...words: string[]) {
    const { code, stdout, stderr } = await run(["tmux", "-u", "-f", "/dev/null", "-L", server, ...words]);
    if (code !== 0) throw new Error(`tmux ${words[0]}: ${stderr}`);
    return stdout;
  }
  await tmux("set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "140", "-y", "50", "env", ...command);

  const screen = () => tmux("capture-pane", "-p", "-J");
  const sees = (text: string | RegExp) => expect.poll(screen, { timeout: 60_000, interval: 100 }).toMatch(text);

  /** Dialogs ignore keys at first, against answers by accident, so a key that did nothing is pressed again. */
  async function pressUntil(key: string, done: (shown: string) => boolean) {
    let again = 0;
    async function attempt() {
      const shown = await screen();
      if (!done(shown) && performance.now() >= again) {
        await tmux("send-keys", key);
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
    screen,
    sees,
    /** Keys by tmux's names, such as `Enter`, `Escape` or `y`. */
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    /** Types a line and sends it. It is pasted, because an Enter right after fast typing is taken for a line break. */
    async submit(text: string) {
      await tmux("set-buffer", "--", text, ";", "paste-buffer", "-p");
      await sees(text);
      // Gemini CLI takes an Enter that comes with a paste for a part of it.
      await sleep(500);
      await tmux("send-keys", "Enter");
    },
    /** Sends a slash command that leaves the screen once it is taken. Codex refuses one while it is starting up. */
    async command(text: string) {
      await tmux("set-buffer", "--", text, ";", "paste-buffer", "-p");
      await leave(text, "Enter");
    },
    approve: (dialog: string) => leave(dialog, "Enter"),
    dismiss: (dialog: string) => leave(dialog, "Escape"),
    /** Moves down a dialog's list until the screen shows this choice. */
    select: (choice: RegExp) => pressUntil("Down", (shown) => choice.test(shown)),
    close: () => tmux("kill-server"),
  };
}
