import { type Command, Option } from "commander";
import type { Look } from "#flash";
import { addSharedOptions, provision, readSetUp, realSurroundings, type SharedOptions, wholeNumber } from "#flash";

interface Options extends SharedOptions {
  keepWifi?: true;
  scan?: true;
  status?: true;
  testPattern?: boolean;
  rotation?: string;
  colourOrder?: string;
  invert?: boolean;
  brightness?: number;
  log?: true;
  erase?: true;
  json?: true;
}

function anyGiven(...values: unknown[]): boolean {
  return values.some((value) => value !== undefined);
}

function readLook({ rotation, colourOrder: order, invert, brightness }: Options): Look | undefined {
  if (!anyGiven(rotation, order, invert, brightness)) return undefined;
  return { rotation: rotation === undefined ? undefined : Number(rotation), order, invert, brightness };
}

export default function (command: Command): void {
  addSharedOptions(command)
    .addOption(new Option("--keep-wifi", "change only the broker and the token").conflicts(["ssid", "erase"]))
    .option("--scan", "list the networks that the board sees")
    .option("--status", "print the board's version, links and settings")
    .option("--test-pattern", "show the colour test pattern")
    .option("--no-test-pattern", "end it")
    .addOption(new Option("--rotation <degrees>", "clockwise from landscape").choices(["0", "90", "180", "270"]))
    .addOption(new Option("--colour-order <order>", "for when red and blue are swapped").choices(["rgb", "bgr"]))
    .addOption(new Option("--color-order <order>").choices(["rgb", "bgr"]).hideHelp())
    .option("--invert", "invert the panel, for when black shows as white")
    .option("--no-invert", "do not invert it")
    .option("--brightness <percent>", "1 to 100", (text) => wholeNumber(1, 100)(text.replace(/%$/, "")))
    .option("--log", "show the board's log until Ctrl-C")
    .option("--erase", "make the board forget every setting")
    .option("--json", "print JSON")
    .action(async ({ colorOrder, ...given }: Options & { colorOrder?: string }) => {
      const options = { colourOrder: colorOrder, ...given };
      const { port, ssid, mqtt, ca, name, keepWifi, scan, status, testPattern, log, erase, json } = options;
      const surroundings = realSurroundings();
      const look = readLook(options);
      const setsUp = anyGiven(ssid, mqtt, ca, name, keepWifi) || !anyGiven(look, scan, status, testPattern, log, erase);
      const setUp = setsUp ? readSetUp(options, surroundings.env) : undefined;
      if (setUp && keepWifi) setUp.wifi = "keep";
      if (log) process.stdout.once("error", () => process.exit());
      await provision({ port, erase, look, testPattern, scan, setUp, status, log, json }, surroundings);
    });
}
