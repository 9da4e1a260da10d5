import { existsSync, realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "@agentbeacon/contract";
import { loadSerialPort, openLine, PortMissing, type SerialLine } from "./serial-line.ts";
import type { Terminal } from "./terminal.ts";

export interface Port {
  path: string;
  /** Four hex digits each. */
  vendorId?: string;
  productId?: string;
}

/** The machine's serial ports. */
export interface Ports {
  list(): Promise<Port[]>;
  open(path: string): Promise<SerialLine>;
}

export const SYSTEM_PORTS: Ports = {
  async list() {
    const ports = await (await loadSerialPort()).list();
    // macOS lists each port as /dev/tty.*, which waits for a modem's carrier when opened. /dev/cu.* does not.
    return ports.map((port) => ({ ...port, path: port.path.replace("/dev/tty.", "/dev/cu.") }));
  },
  open: openLine,
};

const NATIVE_USB = "303a:1001";

const BRIDGES = new Map([
  ["1a86:7523", "CH340"],
  ["1a86:7522", "CH340K"],
  ["1a86:55d3", "CH343"],
  ["1a86:55d4", "CH9102"],
  ["10c4:ea60", "CP210x"],
  ["0403:6001", "FT232R"],
  ["0403:6015", "FT231X"],
  [NATIVE_USB, "Espressif USB"],
]);

function usbId({ vendorId, productId }: Port): string {
  return `${vendorId}:${productId}`.toLowerCase();
}

/** Whether the port is the chip's own USB, which needs a different reset sequence from a USB-to-serial bridge. */
export function isNativeUsb(port: Port): boolean {
  return usbId(port) === NATIVE_USB;
}

/** A named port, with its USB id where the system knows one. */
async function describePort(ports: Ports, path: string): Promise<Port> {
  // Ignore a failure: listing needs udevadm, which containers lack. The port works without its USB id, and any real
  // fault shows when it is opened.
  const listed = await ports.list().catch(() => []);
  const device = existsSync(path) ? realpathSync(path).replace("/dev/tty.", "/dev/cu.") : path;
  return { ...listed.find((port) => port.path.toLowerCase() === device.toLowerCase()), path };
}

function listPorts(ports: Ports): Promise<Port[]> {
  return ports.list().catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `cannot list the serial ports (${messageOf(error)}).\nName the board's, as in --port /dev/ttyUSB0.`,
    );
  });
}

export async function findPort(ports: Ports, named: string | undefined, terminal: Terminal): Promise<Port> {
  if (named?.trim()) return describePort(ports, named.trim());
  const listed = await listPorts(ports);
  const found = listed.filter((port) => BRIDGES.has(usbId(port)));
  const choices = found.map((port) => ({ name: `${port.path} (${BRIDGES.get(usbId(port))})`, value: port }));
  const [first, second] = choices;
  if (!first) {
    const others = listed.filter(({ vendorId }) => vendorId).map(({ path }) => path);
    throw new PortMissing(
      "found no board on USB.\nPlug it in with a cable that carries data. A Cheap Yellow Display gets no power from a USB-C to USB-C cable." +
        (others.length > 0 ? `\nIf it is ${others.join(" or ")}, say so with --port.` : ""),
    );
  }
  if (!second) {
    terminal.say(`Found ${first.name}.`);
    return first.value;
  }
  if (terminal.ask) return terminal.ask.choose("Which port is the display on?", choices);
  throw new UserError(`found several boards: ${choices.map(({ name }) => name).join(", ")}.\nChoose one with --port.`);
}

/**
 * Ports whose `open` finds this board again, since the system may give it another path when it comes back. It takes
 * no port of another USB id, and none that was there beside it, such as a Zigbee stick's. A named path stays as it is.
 */
export async function following(ports: Ports, port: Port, named: string | undefined): Promise<Ports> {
  if (named?.trim()) return ports;
  const others = (await listPorts(ports)).map(({ path }) => path).filter((path) => path !== port.path);
  return {
    list: () => ports.list(),
    async open() {
      const found = (await listPorts(ports)).find((each) => usbId(each) === usbId(port) && !others.includes(each.path));
      if (!found) throw new PortMissing(`the board that was on ${port.path} is not there.\nPlug it in again.`);
      return ports.open(found.path);
    },
  };
}

/** Opens the port for one piece of work, waiting up to `replugMs` for it to appear. */
export async function withLine<T>(
  ports: Ports,
  path: string,
  replugMs: number,
  work: (line: SerialLine) => Promise<T>,
): Promise<T> {
  const deadline = performance.now() + replugMs;
  let line: SerialLine | undefined;
  while (!line) {
    try {
      line = await ports.open(path);
    } catch (error) {
      if (!(error instanceof PortMissing) || performance.now() >= deadline) throw error;
      await sleep(200);
    }
  }
  try {
    return await work(line);
  } finally {
    await line.close();
  }
}
