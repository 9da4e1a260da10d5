import { basename } from "node:path";
import { oneLine, UserError } from "@agentbeacon/contract";
import { processes } from "../os/processes.ts";
import { seatOf } from "./seat.ts";
import type { Pane, Terminal } from "./terminal.ts";
import { kitty } from "./terminals/kitty.ts";
import { appleTerminal, iTerm2 } from "./terminals/macos.ts";
import { tmux } from "./terminals/tmux.ts";
import { vsCode } from "./terminals/vs-code.ts";
import { wezTerm } from "./terminals/wezterm.ts";

const TERMINALS: readonly Terminal[] = [tmux, kitty, wezTerm, iTerm2, appleTerminal, vsCode];

/** The pane that a process runs in. Throws a UserError that says why there is none. */
export async function paneOf(pid: number, folder?: string): Promise<Pane> {
  const found = processes.find(pid);
  if (!found) throw new UserError("it no longer runs.");
  const seat = seatOf(found, folder);
  const terminal = TERMINALS.find(({ program }) => program.test(seat.host));
  const pane = await terminal?.find(seat, paneOf);
  if (pane) return pane;
  if (!seat.tty) throw new UserError("it runs in no terminal.");
  const host = oneLine(basename(seat.host.split(" ")[0] ?? "")).replace(/:$/, "") || "a terminal";
  throw new UserError(
    `it runs on ${seat.tty}, which ${host} ${terminal ? "does not list" : "cannot be told to show"}.`,
  );
}
