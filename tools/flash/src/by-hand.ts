import { setTimeout as sleep } from "node:timers/promises";
import { BoardSilent } from "./improv-client.ts";
import { LoaderSilent } from "./loader.ts";
import { PortMissing, Unplugged } from "./serial-line.ts";
import type { Surroundings } from "./surroundings.ts";

export interface Guidance {
  /** Which buttons to press. */
  instruction: string;
  /** Ask before the first attempt, which is known to be hopeless otherwise. */
  atOnce?: boolean;
}

/** Between two attempts, so that a port which is missing is not tried in a tight loop. */
const PAUSE_MS = 200;

/**
 * Makes an attempt at reaching the chip. If the chip is silent, asks the person to press its buttons, and tries again
 * until it answers. `attempt` is told whether they have been asked. It calls `reached` once the chip has answered, and
 * is then not made again.
 */
export async function withButtons<T>(
  { instruction, atOnce = false }: Guidance,
  { terminal, patience }: Surroundings,
  attempt: (byHand: boolean, reached: () => void) => Promise<T>,
): Promise<T> {
  const deadline = performance.now() + (terminal.ask ? patience.buttons : patience.buttonsInScript);
  let byHand = atOnce;
  let wasReached = false;
  if (byHand) terminal.say(instruction);
  for (;;) {
    try {
      return await attempt(byHand, () => {
        wasReached = true;
      });
    } catch (error) {
      const silent = error instanceof LoaderSilent || error instanceof BoardSilent;
      // RST takes a chip's own USB port off the bus for a moment.
      const offTheBus = byHand && (error instanceof PortMissing || error instanceof Unplugged);
      if (wasReached || !(silent || offTheBus) || performance.now() >= deadline) throw error;
    }
    if (!byHand) terminal.say(instruction);
    byHand = true;
    await sleep(PAUSE_MS);
  }
}
