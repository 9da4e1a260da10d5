import { spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import type { SerialPort } from "serialport";

/** True is asserted. RTS pulls the ESP32's reset pin low and DTR its boot pin, unless both are asserted. */
export interface Signals {
  dtr: boolean;
  rts: boolean;
}

export type SetSignals = (signals: Signals) => Promise<void>;

/** From Linux's `asm-generic/ioctls.h` and `termios.h`. */
const LINUX = { TIOCMSET: 0x5418, TIOCM_DTR: 2, TIOCM_RTS: 4 };
const PERL_IOCTL = 'open(my $port, "+<&=", 3) or die; ioctl($port, $ARGV[0], my $bits = pack("i", $ARGV[1])) or die';

/** Node has no ioctl, and nearly every Linux has Perl. */
async function setWithPerl(descriptor: number, { dtr, rts }: Signals): Promise<void> {
  const bits = (dtr ? LINUX.TIOCM_DTR : 0) | (rts ? LINUX.TIOCM_RTS : 0);
  // The port goes in as descriptor 3. As one of the standard three, Node would make it blocking for this process too.
  const perl = spawn("perl", ["-e", PERL_IOCTL, String(LINUX.TIOCMSET), String(bits)], {
    stdio: ["ignore", "ignore", "ignore", descriptor],
  });
  const [status] = await once(perl, "exit");
  if (status !== 0) throw new Error("cannot set DTR and RTS");
}

/**
 * Releases both lines, and returns the way that did it. Null if there is none, as on a pseudo-terminal.
 *
 * serialport's `set` clears the break first, and gives up if that fails. Linux refuses it for a USB port that cannot
 * send a break, such as the ESP32-C6's own: https://github.com/serialport/bindings-cpp/pull/229
 */
export async function releaseSignals(port: SerialPort): Promise<SetSignals | null> {
  const ways: SetSignals[] = [promisify(port.set.bind(port))];
  if (process.platform === "linux") ways.push((signals) => setWithPerl(port.port?.fd ?? -1, signals));
  for (const set of ways) {
    const [{ status }] = await Promise.allSettled([set({ dtr: false, rts: false })]);
    if (status === "fulfilled") return set;
  }
  return null;
}
