import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../../../../test/support/cli.ts";

async function socat(addresses, paths) {
  const child = spawn("socat", addresses, { stdio: ["pipe", "pipe", "inherit"] });
  const ended = once(child, "close");
  const unplug = async () => {
    child.stdin.destroy();
    child.kill();
    await ended;
  };
  onTestFinished(unplug);
  await expect.poll(() => paths.every((path) => existsSync(path))).toBe(true);
  return { child, unplug };
}

const pty = (path) => `pty,raw,echo=0,link=${path}`;

/** Two serial ports with a cable between them. */
export async function ptyPair() {
  const folder = scratchFolder();
  const [computer, board] = [join(folder, "computer"), join(folder, "board")];
  let cable = null;
  const plugIn = async () => {
    cable = await socat([pty(computer), pty(board)], [computer, board]);
  };
  await plugIn();
  return { computer, board, plugIn, unplug: () => cable.unplug() };
}

/** A serial port whose other end is this test. */
export async function ptyToTest() {
  const path = join(scratchFolder(), "port");
  const { child, unplug } = await socat([pty(path), "stdio"], [path]);
  return { path, unplug, input: child.stdout, send: (bytes) => child.stdin.writable && child.stdin.write(bytes) };
}

/**
 * A serial port with a FakeChip on it. Programs started with `env` can work its reset lines. `faults` are those of
 * modem-lines.c.
 */
export async function ptyToChip(chip, ...faults) {
  const library = join(scratchFolder(), "modem-lines.so");
  const source = fileURLToPath(new URL("modem-lines.c", import.meta.url));
  execFileSync("cc", ["-shared", "-fPIC", ...faults.map((fault) => `-D${fault}`), "-o", library, source]);
  const { path, unplug, input, send } = await ptyToTest();
  chip.send = send;
  let pending = "";
  input.setEncoding("latin1").on("data", (text) => {
    const parts = (pending + text).split(/<modem lines (\d\d)>/);
    // A notice may be split between two reads. No packet or frame ends as one begins.
    [, parts[parts.length - 1], pending] = /^(.*?)(<[a-z \d]{0,14}|)$/s.exec(parts.at(-1));
    parts.forEach((part, index) => {
      if (index % 2) chip.setSignals({ dtr: part[0] === "1", rts: part[1] === "1" });
      else if (part) chip.receive(Buffer.from(part, "latin1"));
    });
  });
  return { path, unplug, env: { LD_PRELOAD: library } };
}
