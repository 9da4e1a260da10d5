import type { Command } from "commander";
import { addPortOption, displayOverUsb, realSurroundings } from "#flash";

export default function (command: Command): void {
  addPortOption(command).action(async ({ port }: { port?: string }) => {
    const ended = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => ended.abort());
    await displayOverUsb(port, realSurroundings(), ended.signal);
  });
}
