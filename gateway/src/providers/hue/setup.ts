// What the `agentbeacon hue` commands do: pair, list, choose and test.
import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { Bridge } from "./bridge.ts";
import { type Choosable, findChoosable, readCatalogue } from "./catalogue.ts";
import { type ColourTestOptions, testColours } from "./colour-test.ts";
import { discoverBridge, NETWORK_FINDERS } from "./discovery.ts";
import { type Choice, type HueFiles, hueFiles, type Setup } from "./files.ts";
import type { Scope } from "./indication.ts";
import { pair, parseBridgeAddress, parseFingerprint, withBridge } from "./pairing.ts";
import { readHueSettings } from "./settings.ts";
import { addressOf } from "./verified-agent.ts";

interface PairRequest {
  /** As the person typed it. Without one, the network is searched. */
  address?: string;
  /** As the person typed it. */
  fingerprint?: string;
  waitMs: number;
  /** Called about once a second while the link button has not been pressed. */
  countdown(address: string, secondsLeft: number): void;
}

/** A light, a room or a zone on the bridge. Its scope is that of its choice, if it is chosen. */
interface ListedLight extends Choice {
  /** What it can show, in words, or how many lights it has. */
  shows: string;
  /** The ids of its lights. */
  lights: string[];
  chosen: boolean;
}

export function pairedSetup(files: HueFiles): Setup {
  const setup = files.setup.read();
  if (!setup) throw new UserError("no Hue bridge is paired. Run `agentbeacon hue pair` first.");
  return setup;
}

function setupWithLights(files: HueFiles): Setup {
  const setup = pairedSetup(files);
  if (setup.use.length === 0) throw new UserError("no Hue light is chosen. Run `agentbeacon hue use NAME` first.");
  return setup;
}

function abilityOf({ kind, lights }: Choosable): string {
  if (kind !== "light") return lights.length === 1 ? "1 light" : `${lights.length} lights`;
  if (lights[0]?.color) return "colour";
  return lights[0]?.dimming ? "white" : "on/off";
}

/** Pairs and saves the key. The chosen lights are kept if it is the same bridge as before. */
export async function pairHueBridge(
  env: Environment,
  request: PairRequest,
): Promise<{ id: string; address: string; use: Choice[] }> {
  const files = hueFiles(env);
  const previous = files.setup.read();
  const fingerprint = request.fingerprint === undefined ? undefined : parseFingerprint(request.fingerprint);
  const found =
    request.address === undefined ? await discoverBridge(NETWORK_FINDERS) : parseBridgeAddress(request.address);
  const bridge = await pair({
    endpoint: { ...found, fingerprint },
    previous: previous?.bridge,
    waitMs: request.waitMs,
    countdown: (seconds) => request.countdown(addressOf(found), seconds),
  });
  const use = previous?.bridge.id === bridge.id ? previous.use : [];
  await files.setup.write({ bridge, use });
  return { id: bridge.id, address: addressOf(bridge), use };
}

export async function listHueLights(env: Environment): Promise<ListedLight[]> {
  const { bridge, use } = pairedSetup(hueFiles(env));
  return (await withBridge(new Bridge(bridge), readCatalogue)).map((choosable) => {
    const { id, kind, name, lights } = choosable;
    const choice = use.find((choice) => choice.id === id);
    return {
      id,
      kind,
      name,
      shows: abilityOf(choosable),
      lights: lights.map((light) => light.id),
      chosen: !!choice,
      machine: choice?.machine,
      project: choice?.project,
    };
  });
}

/** Saves the named lights, rooms or zones as the chosen ones. With `add`, those chosen before are kept. */
export async function chooseHueLights(
  env: Environment,
  names: string[],
  { add, machine, project }: Scope & { add: boolean },
): Promise<{ use: Choice[]; dropped: Choice[] }> {
  const files = hueFiles(env);
  const setup = pairedSetup(files);
  const catalogue = names.length === 0 ? [] : await withBridge(new Bridge(setup.bridge), readCatalogue);
  const choices = new Map<string, Choice>(add ? setup.use.map((kept) => [kept.id, kept]) : []);
  for (const typed of names) {
    const { id, kind, name } = findChoosable(catalogue, typed);
    // One that is chosen again moves to the end, because a later choice outranks an earlier one.
    choices.delete(id);
    choices.set(id, { id, kind, name, machine, project });
  }
  const use = [...choices.values()];
  await files.setup.write({ ...setup, use });
  return { use, dropped: setup.use.filter(({ id }) => !choices.has(id)) };
}

/** Shows each status on the chosen lights and puts them back. Throws whatever went wrong meanwhile. */
export async function testHueLights(
  env: Environment,
  options: Pick<ColourTestOptions, "eachMs" | "interrupted" | "showing">,
): Promise<void> {
  const files = hueFiles(env);
  const faults = await testColours({
    ...options,
    setup: setupWithLights(files),
    files,
    settings: readHueSettings(env),
  });
  if (faults.length > 0) throw new UserError(faults.map(({ message }) => message).join("\n"));
}
