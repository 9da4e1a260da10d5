import { oneLine, type Status, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { chooseHueLights, listHueLights, pairHueBridge, runHueAlone, type Scope, testHueLights } from "#gateway";
import { durationOption } from "../duration-option.ts";

interface Output {
  json?: boolean;
}

const LONGEST_WAIT_MS = 10 * 60_000;

/** Fires on Ctrl-C and the like. The handlers stay installed, so that a second Ctrl-C cannot leave a light half restored. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => controller.abort());
  return controller.signal;
}

function audience({ machine, project }: Scope): string {
  return (
    [project && `project ${project}`, machine && `machine ${machine}`].filter(Boolean).join(" on ") || "every session"
  );
}

async function pairBridge(options: Output & { bridge?: string; fingerprint?: string; wait: string }): Promise<void> {
  let asked = false;
  const { id, address, use } = await pairHueBridge(readEnvironment(), {
    address: options.bridge,
    fingerprint: options.fingerprint,
    waitMs: durationOption("--wait", options.wait, LONGEST_WAIT_MS),
    countdown(at, seconds) {
      const line = `Press the round link button on the bridge at ${at}: ${seconds}s left.`;
      if (process.stderr.isTTY) process.stderr.write(`\r${line} `);
      else if (!asked || seconds % 10 === 0) console.error(line);
      asked = true;
    },
  }).finally(() => {
    if (asked && process.stderr.isTTY) console.error();
  });

  if (options.json) return console.log(JSON.stringify({ id, address, use }));
  console.log(`Paired with bridge ${id} at ${address}.`);
  if (use.length === 0) console.log("Next: `agentbeacon hue lights`, then `agentbeacon hue use NAME`.");
}

async function listLights({ json }: Output): Promise<void> {
  const rows = await listHueLights(readEnvironment());
  if (json) return console.log(JSON.stringify(rows));
  if (rows.length === 0) console.log("The bridge has no lights. Add one in the Hue app.");
  for (const row of rows)
    console.log(
      `${row.kind.padEnd(7)}${row.shows.padEnd(11)}${row.name}${row.chosen ? `  (shows ${audience(row)})` : ""}`,
    );
}

async function useLights(names: string[], options: Output & Scope & { add?: boolean; none?: boolean }): Promise<void> {
  if (names.length > 0 === Boolean(options.none))
    throw new UserError("name the lights, rooms or zones to use, or give --none. `agentbeacon hue lights` lists them.");
  const [machine, project] = (["machine", "project"] as const).map((flag) => {
    const name = options[flag] === undefined ? undefined : oneLine(options[flag]);
    if (name === "") throw new UserError(`--${flag} needs a name.`);
    return name;
  });
  const add = Boolean(options.add && !options.none);
  const { use, dropped } = await chooseHueLights(readEnvironment(), names, { add, machine, project });

  if (options.json) return console.log(JSON.stringify(use));
  for (const choice of use) console.log(`The ${choice.kind} "${choice.name}" shows ${audience(choice)}.`);
  for (const { name } of dropped) console.log(`"${name}" is no longer used.`);
}

async function testLights({ each, json }: Output & { each: string }): Promise<void> {
  const shown: Status[] = [];
  await testHueLights(readEnvironment(), {
    eachMs: durationOption("--each", each, LONGEST_WAIT_MS),
    interrupted: interruption(),
    showing(status) {
      shown.push(status);
      if (!json) console.log(status);
    },
  });
  console.log(json ? JSON.stringify({ shown }) : "The lights are back as they were.");
}

export default function (command: Command): void {
  const printing = (name: string, summary: string): Command =>
    command.command(name).description(summary).option("--json", "print JSON");

  printing("pair", "pair with a bridge, by its link button")
    .option("--bridge <HOST[:PORT]>", "its address, instead of looking for it")
    .option("--fingerprint <SHA256>", "trust this certificate, for a bridge that signs its own")
    .option("--wait <duration>", "how long to wait for the button", "60s")
    .action(pairBridge);
  printing("lights", "list the lights, rooms and zones").action(listLights);
  printing("use", "choose the lights, rooms or zones that show the board")
    .argument("[names...]", "each a name, kind:name or an id")
    .option("--machine <name>", "show only this machine's sessions on them")
    .option("--project <name>", "show only this project's sessions on them")
    .option("--add", "keep the lights that are already chosen")
    .option("--none", "use no lights")
    .action(useLights);
  printing("test", "show each status's colour, then put the lights back")
    .option("--each <duration>", "how long each colour stays", "2s")
    .action(testLights);
  command
    .command("run")
    .description("drive the lights from another machine than the gateway's")
    .requiredOption("--mqtt <URL>", "the gateway's broker or your own, such as mqtt://name:token@pi.local")
    .action(({ mqtt }: { mqtt: string }) => runHueAlone(readEnvironment(), mqtt, interruption()));
}
