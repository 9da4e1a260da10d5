import { once } from "node:events";
import { oneLine, type Status, UserError } from "@agentbeacon/contract";
import { homeFolder, readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import type { Scope } from "#gateway";
import {
  addressOf,
  BROKER_PREFIX,
  Bridge,
  boardSubscription,
  type Choice,
  createLog,
  discoverBridge,
  type Entry,
  findEntry,
  type HueFiles,
  hueFiles,
  hueProvider,
  lockHome,
  NETWORK_FINDERS,
  pair,
  parseBridgeAddress,
  parseFingerprint,
  readBrokerAddress,
  readCatalogue,
  readHueSettings,
  SettingsReader,
  type Setup,
  testColours,
  withBridge,
} from "#gateway";
import { durationOption } from "../duration-option.ts";

interface Output {
  json?: boolean;
}

const LONGEST_WAIT_MS = 10 * 60_000;

function paired(files: HueFiles): Setup {
  const setup = files.setup.read();
  if (!setup) throw new UserError("no Hue bridge is paired. Run `agentbeacon hue pair` first.");
  return setup;
}

function chosen(files: HueFiles): Setup {
  const setup = paired(files);
  if (setup.use.length === 0) throw new UserError("no Hue light is chosen. Run `agentbeacon hue use NAME` first.");
  return setup;
}

/** Stays in force, so that a second Ctrl-C cannot leave a light half restored. */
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

function abilityOf({ kind, lights }: Entry): string {
  if (kind !== "light") return lights.length === 1 ? "1 light" : `${lights.length} lights`;
  if (lights[0]?.color) return "colour";
  return lights[0]?.dimming ? "white" : "on/off";
}

async function pairBridge(options: Output & { bridge?: string; fingerprint?: string; wait: string }): Promise<void> {
  const files = hueFiles(readEnvironment());
  const previous = files.setup.read();
  const waitMs = durationOption("--wait", options.wait, LONGEST_WAIT_MS);
  const fingerprint = options.fingerprint === undefined ? undefined : parseFingerprint(options.fingerprint);
  const found =
    options.bridge === undefined ? await discoverBridge(NETWORK_FINDERS) : parseBridgeAddress(options.bridge);
  let asked = false;
  const countdown = (seconds: number): void => {
    const line = `Press the round link button on the bridge at ${addressOf(found)}: ${seconds}s left.`;
    if (process.stderr.isTTY) process.stderr.write(`\r${line} `);
    else if (!asked || seconds % 10 === 0) console.error(line);
    asked = true;
  };
  const endpoint = { ...found, fingerprint };
  const bridge = await pair({ endpoint, previous: previous?.bridge, waitMs, countdown }).finally(() => {
    if (asked && process.stderr.isTTY) console.error();
  });
  const use = previous?.bridge.id === bridge.id ? previous.use : [];
  await files.setup.write({ bridge, use });

  if (options.json) return console.log(JSON.stringify({ id: bridge.id, address: addressOf(bridge), use }));
  console.log(`Paired with bridge ${bridge.id} at ${addressOf(bridge)}.`);
  if (use.length === 0) console.log("Next: `agentbeacon hue lights`, then `agentbeacon hue use NAME`.");
}

async function listLights({ json }: Output): Promise<void> {
  const { bridge, use } = paired(hueFiles(readEnvironment()));
  const rows = (await withBridge(new Bridge(bridge), readCatalogue)).map((entry) => {
    const { id, kind, name, lights } = entry;
    const choice = use.find((choice) => choice.id === id);
    const scope = { machine: choice?.machine, project: choice?.project };
    return {
      id,
      kind,
      name,
      shows: abilityOf(entry),
      lights: lights.map((light) => light.id),
      chosen: !!choice,
      ...scope,
    };
  });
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
  const files = hueFiles(readEnvironment());
  const setup = paired(files);
  const catalogue = options.none ? [] : await withBridge(new Bridge(setup.bridge), readCatalogue);
  const choices = new Map<string, Choice>(options.add && !options.none ? setup.use.map((kept) => [kept.id, kept]) : []);
  for (const typed of names) {
    const { id, kind, name } = findEntry(catalogue, typed);
    choices.delete(id);
    choices.set(id, { id, kind, name, machine, project });
  }
  const use = [...choices.values()];
  await files.setup.write({ ...setup, use });

  if (options.json) return console.log(JSON.stringify(use));
  for (const choice of use) console.log(`The ${choice.kind} "${choice.name}" shows ${audience(choice)}.`);
  for (const { id, name } of setup.use) if (!choices.has(id)) console.log(`"${name}" is no longer used.`);
}

async function testLights({ each, json }: Output & { each: string }): Promise<void> {
  const env = readEnvironment();
  const files = hueFiles(env);
  const shown: Status[] = [];
  const faults = await testColours({
    eachMs: durationOption("--each", each, LONGEST_WAIT_MS),
    setup: chosen(files),
    files,
    settings: readHueSettings(env),
    interrupted: interruption(),
    showing(status) {
      shown.push(status);
      if (!json) console.log(status);
    },
  });
  if (faults.length > 0) throw new UserError(faults.map(({ message }) => message).join("\n"));
  console.log(json ? JSON.stringify({ shown }) : "The lights are back as they were.");
}

/** Of two clients on one light, each would take the other's signal for the look to go back to. */
function claimLights(home: string): () => void {
  try {
    return lockHome(home);
  } catch (error) {
    if (!(error instanceof UserError) || error.code === "storage_failed") throw error;
    throw new UserError(`a gateway or another \`hue run\` already drives the lights of ${home}. One is enough.`);
  }
}

async function runAlone({ mqtt }: { mqtt: string }): Promise<void> {
  const env = readEnvironment();
  const log = createLog();
  const board = boardSubscription(readBrokerAddress(mqtt, "--mqtt", new SettingsReader(env), BROKER_PREFIX), log);
  const hue = hueProvider({ subscribe: board.subscribe, env, log });
  paired(hueFiles(env));
  const unlock = claimLights(homeFolder(env));
  const interrupted = once(interruption(), "abort");
  await board.start();
  await hue.start();
  if (hue.health().state === "off") log.warn("No Hue light is chosen yet. Run `agentbeacon hue use NAME`.");
  await interrupted;
  await hue.stop();
  await board.stop();
  unlock();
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
    .action(runAlone);
}
