import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { buildSimulator } from "../../../../firmware/scripts/build.ts";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { ptyPair, ptyToTest } from "./pty.ts";

/** The networks that the simulator sees. */
export const HOME = { ssid: "Home", password: "correct horse" };
export const CAFE = { ssid: 'Café "Zoë"', password: "crème brûlée" };

/** A blank board that listens on a serial port, and keeps its settings across `restart`. */
export async function startSimulator(serial, flags = []) {
  const args = ["--headless", "--serial", serial, "--settings", join(scratchFolder(), "settings"), ...flags];
  let child = null;
  let answers = null;

  /** What is on the screen, after the command. */
  async function status(command = "status") {
    child.stdin.write(`${command}\n`);
    return JSON.parse((await answers.next()).value);
  }
  async function stop() {
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
  async function restart() {
    await stop();
    child = spawn(buildSimulator(), args, { stdio: ["pipe", "pipe", "ignore"] });
    answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    await status();
  }

  onTestFinished(stop);
  await restart();
  return {
    status,
    restart,
    press: () => status("press"),
    shows: (view) => expect.poll(() => status()).toMatchObject(view),
  };
}

/** The same, at the far end of a cable. `port` is the near end. */
export async function boardOnCable(flags = []) {
  const { computer, board, ...cable } = await ptyPair();
  return { port: computer, ...cable, ...(await startSimulator(board, flags)) };
}

/** The same, as the firmware of a FakeChip: it is heard only while the chip is running. */
export async function boardInChip(chip) {
  const wire = await ptyToTest();
  const board = await startSimulator(wire.path);
  chip.firmware = wire.send;
  wire.input.on("data", (bytes) => chip.mode === "running" && chip.send(bytes));
  return board;
}
