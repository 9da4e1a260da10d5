import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { fullName, SettingsReader } from "../../../settings-reader.ts";
import { ADDRESS_SETTINGS, type BrokerAddress, readBrokerAddress } from "./address.ts";

export interface UpstreamSettings {
  address: BrokerAddress;
  commands: boolean;
  /** Home Assistant's discovery prefix, or null when discovery is off. */
  discovery: string | null;
}

const NAME = "MQTT_UPSTREAM";
const SUFFIXES = [...ADDRESS_SETTINGS, "COMMANDS", "DISCOVERY", "DISCOVERY_PREFIX"].map((suffix) => `_${suffix}`);

/** Null when no broker is set. */
export function readUpstreamSettings(env: Environment): UpstreamSettings | null {
  const read = new SettingsReader(env);
  const url = read.text(NAME);
  read.allow(...SUFFIXES.map((suffix) => NAME + suffix));
  const [unknown] = read.unknown(NAME);
  if (unknown)
    throw new UserError(
      `${unknown} is not a setting. ${fullName(NAME)} stands alone, or ends in ${SUFFIXES.join(", ")}.`,
    );
  if (url === undefined) return null;
  const prefix = (read.text(`${NAME}_DISCOVERY_PREFIX`) ?? "homeassistant").replace(/\/+$/, "");
  if (!/^[^#+]+$/.test(prefix))
    throw new UserError(`${fullName(NAME)}_DISCOVERY_PREFIX must be a topic without # or +, such as homeassistant.`);
  return {
    address: readBrokerAddress(url, fullName(NAME), read, NAME),
    commands: read.switch(`${NAME}_COMMANDS`, false),
    discovery: read.switch(`${NAME}_DISCOVERY`, true) ? prefix : null,
  };
}
