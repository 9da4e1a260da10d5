import type { Environment } from "@agentbeacon/contract/home";
import { PATIENCE, type Patience } from "./patience.ts";
import { type Ports, SYSTEM_PORTS } from "./ports.ts";
import { realTerminal, type Terminal } from "./terminal.ts";

/** All that `flash`, `provision` and `display` take from the machine that they run on. */
export interface Surroundings {
  ports: Ports;
  terminal: Terminal;
  /** Prints a line of data on standard output. Messages for the person go through `terminal`. */
  print(line: string): void;
  env: Environment;
  patience: Patience;
}

export function realSurroundings(): Surroundings {
  return {
    ports: SYSTEM_PORTS,
    terminal: realTerminal(),
    print: console.log,
    env: process.env,
    patience: PATIENCE,
  };
}
