import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { PATIENCE } from "../../src/patience.ts";
import { SYSTEM_PORTS } from "../../src/ports.ts";
import { PortMissing, unplugged } from "../../src/serial-line.ts";

export function scratchFile(name, bytes) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, bytes);
  return path;
}

/**
 * Surroundings that record what is said. With `answers` a person is there: each is part of a choice, or a secret.
 * No test lists this machine's own ports.
 */
export function desk({
  ports = { ...SYSTEM_PORTS, list: async () => [] },
  answers = null,
  env = {},
  patience = {},
} = {}) {
  const [said, printed, asked] = [[], [], []];
  const ask = {
    async choose(message, choices) {
      asked.push({ message, choices: choices.map(({ name }) => name) });
      const answer = answers.shift();
      return choices.find(({ name }) => name.includes(answer)).value;
    },
    async secret(message) {
      asked.push({ message });
      return answers.shift();
    },
  };
  return {
    said,
    printed,
    asked,
    ports,
    terminal: { say: (line) => said.push(line), progress: (line) => line && said.push(line), ask: answers && ask },
    print: (line) => printed.push(line),
    env: { PATH: scratchFolder(), HOME: scratchFolder(), AGENTBEACON_HOME: scratchFolder(), ...env },
    patience: { ...PATIENCE, glance: 50, poll: 20, buttonsInScript: 0, ...patience },
  };
}

/** A FakeChip on USB, within this process. Bytes sent at another speed than the chip's are lost. */
export function pluggedIn(chip, { path = "/dev/ttyFAKE0", canReset = true } = {}) {
  let loss = new AbortController();
  const opened = [];
  let port = chip.nativeUsb
    ? { path, vendorId: "303a", productId: "1001" }
    : { path, vendorId: "1A86", productId: "7523" };
  return {
    /** The path of each open. */
    opened,
    unplug: () => loss.abort(unplugged(port.path)),
    plugIn(next = port.path) {
      port = { ...port, path: next };
      loss = new AbortController();
    },
    list: async () => (loss.signal.aborted ? [] : [port]),
    async open(wanted) {
      const lost = loss.signal;
      if (lost.aborted || wanted !== port.path) throw new PortMissing("gone");
      opened.push(wanted);
      let baud = 115_200;
      let listener = (_bytes) => {};
      chip.send = (bytes) => lost.aborted || setImmediate(() => listener(bytes));
      return {
        path: wanted,
        canReset,
        lost,
        listen: (next) => {
          listener = next;
        },
        write: (bytes) => baud === chip.baud && baud <= (chip.fastestBaud ?? baud) && chip.receive(bytes),
        setSignals: async (signals) => canReset && chip.setSignals(signals),
        setBaud: async (next) => {
          baud = next;
        },
        close: async () => {
          listener = () => {};
        },
      };
    },
  };
}
