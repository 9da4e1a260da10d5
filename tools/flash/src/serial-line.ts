import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { promisify } from "node:util";
import { messageOf, UserError } from "@agentbeacon/contract";
import type { SerialPort } from "serialport";
import { releaseSignals, type Signals } from "./modem-lines.ts";

export const CONSOLE_BAUD = 115_200;
/** Closing a port that does not read can take Linux 30 s. The person is not kept waiting for their message that long. */
const CLOSE_MS = 1000;

/** An open serial port. */
export interface SerialLine {
  readonly path: string;
  /** False where there are no DTR and RTS, as on a pseudo-terminal. `setSignals` then does nothing. */
  readonly canReset: boolean;
  /** Aborts, with a UserError, when the port goes away. */
  readonly lost: AbortSignal;
  /** Replaces the last listener. */
  listen(listener: (bytes: Buffer) => void): void;
  write(bytes: Uint8Array): void;
  setSignals(signals: Signals): Promise<void>;
  setBaud(baudRate: number): Promise<void>;
  close(): Promise<void>;
}

/** The package is optional and native, so only the commands that need it load it. */
export async function loadSerialPort(): Promise<typeof SerialPort> {
  try {
    return (await import("serialport")).SerialPort;
  } catch (error) {
    throw new UserError(
      `the serialport package cannot load on this machine (${messageOf(error).trim().split("\n")[0]}).\n` +
        "Install AgentBeacon again with `--include=optional`, or plug the board into another computer. Only `flash`, `provision` and `display` need it.",
    );
  }
}

export class PortMissing extends UserError {}
export class Unplugged extends UserError {}

/** serialport gives no error codes, only the system's own words. */
export function explainOpenFailure(path: string, error: unknown, platform = process.platform): UserError {
  const cause = messageOf(error);
  if (/no such (file|device)|file not found/i.test(cause)) {
    return new PortMissing(`there is no port ${path}.\nPlug the board in, and leave out --port to have it found.`);
  }
  // Windows says "Access denied" of a port that is in use.
  if (/cannot lock|busy|access denied/i.test(cause)) {
    return new UserError(
      `${path} is busy: another program has it open.\nClose any serial monitor, flashing page, \`agentbeacon display\` or \`agentbeacon provision --log\`, and try again.`,
    );
  }
  if (/permission denied|not permitted/i.test(cause)) {
    const advice =
      platform === "linux"
        ? "Run `sudo usermod -aG dialout $USER` (on Arch the group is uucp), then log out and in again."
        : `See who may use it with \`ls -l ${path}\`, and join that group.`;
    return new UserError(`you have no permission to open ${path}.\n${advice}`);
  }
  return new UserError(`cannot open ${path} as a serial port (${cause}).\nLeave out --port to have the board found.`);
}

export function unplugged(path: string): UserError {
  return new Unplugged(
    `${path} went away: the board was unplugged, or lost power.\nPlug it in again, without a hub, and run this again.`,
  );
}

export async function openLine(path: string): Promise<SerialLine> {
  const port = new (await loadSerialPort())({ path, baudRate: CONSOLE_BAUD, autoOpen: false });
  await promisify(port.open.bind(port))().catch((error: unknown) => {
    throw explainOpenFailure(path, error);
  });

  const loss = new AbortController();
  const lose = (): void => loss.abort(unplugged(path));
  const orLost = (step: Promise<unknown>): Promise<void> => step.catch(lose).then(() => loss.signal.throwIfAborted());
  let listener: (bytes: Buffer) => void = () => {};
  port
    .on("data", (bytes: Buffer) => listener(bytes))
    .on("error", lose)
    .on("close", lose);
  // Probe the port every second. If it hangs up during a read, serialport gets no error, only empty reads for ever.
  // A port that has hung up is no longer a terminal, and asking that never blocks. Windows does report the error.
  const hasHungUp = (): boolean => process.platform !== "win32" && !isatty(port.port?.fd ?? -1);
  const watch = setInterval(() => hasHungUp() && lose(), 1000).unref();

  // Release both lines. RTS would hold the chip in reset, and DTR would read as a press of the button on the boot pin.
  const set = await releaseSignals(port);

  return {
    path,
    canReset: set !== null,
    lost: loss.signal,
    listen: (next) => {
      listener = next;
    },
    write: (bytes) => void port.write(Buffer.from(bytes)),
    setSignals: async (signals) => (set ? orLost(set(signals)) : undefined),
    setBaud: promisify((baudRate: number, done: (error: Error | null) => void) => port.update({ baudRate }, done)),
    async close() {
      clearInterval(watch);
      if (!port.isOpen) return;
      // Drop what is unsent, which closing would wait for.
      await promisify(port.flush.bind(port))().catch(lose);
      const closed = promisify(port.close.bind(port))().catch(lose);
      await Promise.race([closed, sleep(CLOSE_MS, undefined, { ref: false })]);
      lose();
    },
  };
}
