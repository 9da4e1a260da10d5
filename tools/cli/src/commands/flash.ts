import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import {
  addSharedOptions,
  boardNamed,
  boardNames,
  CONSOLE_BAUD,
  flash,
  readSetUp,
  realSurroundings,
  type SharedOptions,
  typedPath,
  wholeNumber,
} from "#flash";

interface Options extends SharedOptions {
  board?: string;
  image?: string;
  baud: number;
  provision: boolean;
}

export default function (command: Command): void {
  command
    .option("--board <name>", `${boardNames()} (default: asked, unless the board can tell)`)
    .option("--image <file>", "a merged image, or an application alone (default: built with PlatformIO)", typedPath);
  addSharedOptions(command)
    .option("--baud <rate>", "the speed of writing", wholeNumber(CONSOLE_BAUD, 2_000_000), 460_800)
    .option("--no-provision", "set up no Wi-Fi, as for `agentbeacon display`")
    .action(async (options: Options) => {
      const surroundings = realSurroundings();
      const request = {
        board: options.board === undefined ? undefined : boardNamed(options.board),
        port: options.port,
        image: options.image,
        baud: options.baud,
        // This file is bundled into dist/.
        root: fileURLToPath(new URL("..", import.meta.url)),
        setUp: options.provision ? readSetUp(options, surroundings.env) : undefined,
      };
      await flash(request, surroundings);
    });
}
