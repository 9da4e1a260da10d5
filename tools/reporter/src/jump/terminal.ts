import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";
import { codeOf, cutText, messageOf, oneLine, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Seat } from "./seat.ts";

/** A pane, tab or window, as its terminal describes it now. */
export interface Pane {
  /** Such as `tmux pane work:2.1`. */
  name: string;
  /** What the program in it has set as its title. */
  title?: string;
  /** Brings it to the front. Resolves to what the person must still do, if the terminal allows only a part of that. */
  show(): Promise<string | undefined>;
  /** Whether the person is known to be looking at it. */
  isInFront(): Promise<boolean>;
}

/** One kind of terminal. What it cannot do it says in a UserError. */
export interface Terminal {
  /** Matches `Seat.host`. */
  program: RegExp;
  /** `paneOf` is for a terminal that is itself shown in another. */
  find(seat: Seat, paneOf: (pid: number) => Promise<Pane>): Promise<Pane | undefined>;
}

/** For this long after a key, the person counts as still looking at where they typed it. */
export const TYPED_LATELY_MS = 5000;

const PATIENCE_MS = 5000;

/** Runs a terminal's own program, and gives what it printed. */
export async function ask([program = "", ...args]: string[], env: Environment, timeout = PATIENCE_MS): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env, timeout, maxBuffer: 64 << 20 })).stdout;
  } catch (error) {
    const { killed, stderr } = error as { killed?: boolean; stderr?: string };
    const said = cutText(oneLine(stderr || messageOf(error)), 200).replace(/\.$/, "");
    const why = codeOf(error) === "ENOENT" ? "is not on the PATH" : killed ? "did not answer" : `said: ${said}`;
    throw new UserError(`${basename(program)} ${why}.`);
  }
}

/** What `action` gives, or undefined where a terminal is unknown or refuses. */
export async function unlessRefused<T>(action: Promise<T>): Promise<T | undefined> {
  try {
    return await action;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
