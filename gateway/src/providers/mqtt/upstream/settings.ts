import { UserError } from "@agentbeacon/contract";
import { type Environment, readSwitch } from "@agentbeacon/contract/home";
import { ADDRESS_SETTINGS, type BrokerAddress, readBrokerAddress } from "./address.ts";

export interface UpstreamSettings {
  address: BrokerAddress;
  commands: boolean;
  /** Home Assistant's discovery prefix, or null when discovery is off. */
  discovery: string | null;
}

const NAME = "AGENTBEACON_MQTT_UPSTREAM";
const SUFFIXES = [...ADDRESS_SETTINGS, "COMMANDS", "DISCOVERY", "DISCOVERY_PREFIX"].map((suffix) => `_${suffix}`);

/** Null when no broker is set. */
export function readUpstreamSettings(env: Environment): UpstreamSettings | null {
  for (const name of Object.keys(env)) {
    if (name.startsWith(NAME) && name !== NAME && !SUFFIXES.includes(name.slice(NAME.length)))
      throw new UserError(`${name} is not a setting. ${NAME} stands alone, or ends in ${SUFFIXES.join(", ")}.`);
  }
  const url = env[NAME];
  if (url === undefined) return null;
  const prefix = (env[`${NAME}_DISCOVERY_PREFIX`] ?? "homeassistant").replace(/\/+$/, "");
  if (!/^[^#+]+$/.test(prefix))
    throw new UserError(`${NAME}_DISCOVERY_PREFIX must be a topic without # or +, such as homeassistant.`);
  return {
    address: readBrokerAddress(url, NAME, env, NAME),
    commands: readSwitch(env, "MQTT_UPSTREAM_COMMANDS", false),
    discovery: readSwitch(env, "MQTT_UPSTREAM_DISCOVERY", true) ? prefix : null,
  };
}
