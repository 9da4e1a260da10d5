import { once } from "node:events";
import { UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder } from "@agentbeacon/contract/home";
import { createLog } from "../log.ts";
import { hueFiles } from "../providers/hue/files.ts";
import { hueProvider } from "../providers/hue/index.ts";
import { BROKER_PREFIX } from "../providers/hue/settings.ts";
import { pairedSetup } from "../providers/hue/setup.ts";
import { readBrokerAddress } from "../providers/mqtt/upstream/address.ts";
import { boardSubscription } from "../providers/mqtt/upstream/subscription.ts";
import { SettingsReader } from "../settings-reader.ts";
import { lockHome } from "../store/open.ts";

/** If two processes drove one light, each would take the other's colour for the person's own, and restore it. */
function claimLights(home: string): () => void {
  try {
    return lockHome(home);
  } catch (error) {
    if (!(error instanceof UserError) || error.code === "storage_failed") throw error;
    throw new UserError(`a gateway or another \`hue run\` already drives the lights of ${home}. One is enough.`);
  }
}

/** Drives the lights with no gateway in this process, from the topics on a broker, until `stop` fires. */
export async function runHueAlone(env: Environment, brokerUrl: string, stop: AbortSignal): Promise<void> {
  const log = createLog();
  const board = boardSubscription(readBrokerAddress(brokerUrl, "--mqtt", new SettingsReader(env), BROKER_PREFIX), log);
  const hue = hueProvider({ subscribe: board.subscribe, env, log });
  pairedSetup(hueFiles(env));
  const unlock = claimLights(homeFolder(env));
  const stopped = once(stop, "abort");
  await board.start();
  await hue.start();
  if (hue.health().state === "off") log.warn("No Hue light is chosen yet. Run `agentbeacon hue use NAME`.");
  await stopped;
  await hue.stop();
  await board.stop();
  unlock();
}
