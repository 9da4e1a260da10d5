import type { Environment } from "@agentbeacon/contract/home";
import { ancestorsOf, environmentOf, type ProcessInfo } from "../os/processes.ts";

/** Where a living process runs. It is read afresh each time, so no stored pane id can have gone to another pane. */
export interface Seat {
  /** The device of the pane that it runs in. An editor's extension has none. */
  tty?: string;
  /** The process, and those above it in the same pane. */
  pids: number[];
  /** The command line of the program that has made the pane. */
  host: string;
  /** The folder that it was started in. */
  folder?: string;
  /** How to reach that program. It may be inherited from another, so it never says which pane is meant. */
  env: Environment;
}

/**
 * Programs that give a command a terminal device of its own, and show it in theirs. Any other may have opened a window:
 * an xterm that was started from a tmux pane is not in that pane.
 */
const SHOWS_IN_PLACE = /^(?:\S*\/)?(?:sudo|script|n?vim|\S+ \(\S*term\))(?: |$)/;

const VARIABLES = [
  "PATH",
  "PWD",
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "TMUX",
  "KITTY_LISTEN_ON",
  "WEZTERM_UNIX_SOCKET",
];

export const commandLineOf = (found: ProcessInfo): string => found.args().join(" ");

/** `folder` is the session's, for a process that no shell has started. */
export function seatOf(found: ProcessInfo, folder?: string): Seat {
  const line = [found, ...ancestorsOf(found)];
  const inside: ProcessInfo[] = [];
  let tty = found.terminal;
  for (const each of line) {
    if (each.terminal !== tty && !(tty && SHOWS_IN_PLACE.test(commandLineOf(each)))) break;
    tty = each.terminal;
    inside.push(each);
  }
  // With no terminal above it either, what counts is the program that started it.
  const host = tty ? line[inside.length] : inside.length === line.length ? line[1] : undefined;
  const own = (tty ? inside : [found]).map(({ pid }) => environmentOf(pid, VARIABLES));
  return {
    tty,
    pids: inside.map(({ pid }) => pid),
    host: host ? commandLineOf(host) : "",
    folder: tty ? own[0]?.PWD : folder,
    env: Object.assign({ ...process.env }, ...own.toReversed()),
  };
}
