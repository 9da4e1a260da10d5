import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { promisify } from "node:util";
import { messageOf } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { machineVariables } from "../settings.ts";

interface IdleClock {
  command: [string, ...string[]];
  /** Finds the idle time in the command's output. */
  pattern: RegExp;
  unitMs: number;
}

const MUTTER = "org.gnome.Mutter.IdleMonitor";

function idleClocks({ DISPLAY, WAYLAND_DISPLAY }: Environment): IdleClock[] {
  if (process.platform === "darwin") {
    return [
      { command: ["ioreg", "-r", "-d", "1", "-c", "IOHIDSystem"], pattern: /"HIDIdleTime" = (\d+)/, unitMs: 1e-6 },
    ];
  }
  const path = "/org/gnome/Mutter/IdleMonitor/Core";
  const gnome: IdleClock = {
    command: ["gdbus", "call", "--session", "-d", MUTTER, "-o", path, "-m", `${MUTTER}.GetIdletime`],
    pattern: /uint64 (\d+)/,
    unitMs: 1,
  };
  if (WAYLAND_DISPLAY) return [gnome];
  return DISPLAY ? [{ command: ["xprintidle"], pattern: /^(\d+)/, unitMs: 1 }, gnome] : [];
}

/** Knows when the person last touched this machine. */
export class Presence {
  /** The programs that have failed, each with the desktop that it failed on. */
  readonly #failed = new Set<string>();
  readonly #warn: (problem: string) => void;

  constructor(warn: (problem: string) => void) {
    this.#warn = warn;
  }

  /** The desktop's idle time or, as `w` does it, the last input to the terminals of attended sessions. */
  async lastInput(terminals: readonly string[], env: Environment): Promise<number | undefined> {
    const typed = terminals.flatMap((terminal) => statSync(terminal, { throwIfNoEntry: false })?.atimeMs ?? []);
    const times = [...typed, ...(await this.#desktopInput(env))];
    return times.length > 0 ? Math.round(Math.max(...times)) : undefined;
  }

  async #desktopInput(env: Environment): Promise<number[]> {
    const nameOf = ({ command }: IdleClock): string => JSON.stringify([command[0], machineVariables(env)]);
    const clock = idleClocks(env).find((each) => !this.#failed.has(nameOf(each)));
    if (!clock) return [];
    const [program, ...args] = clock.command;
    try {
      const idle = clock.pattern.exec((await promisify(execFile)(program, args, { env, timeout: 5000 })).stdout)?.[1];
      if (idle === undefined) throw new Error("it gave no idle time");
      return [Date.now() - Number(idle) * clock.unitMs];
    } catch (error) {
      if ((error as { killed?: boolean }).killed) return [];
      this.#warn(`${program} cannot tell when the keyboard was last used: ${messageOf(error)}`);
      this.#failed.add(nameOf(clock));
      return this.#desktopInput(env);
    }
  }
}
