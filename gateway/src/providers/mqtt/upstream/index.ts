import { type Provider, type ProviderParts, passiveProvider } from "../../provider.ts";
import { offlinePublication } from "../publications.ts";
import { BrokerLink } from "./link.ts";
import { Mirror } from "./mirror.ts";
import { readUpstreamSettings } from "./settings.ts";

const name = "mqtt-upstream";
/** Always the same, so that a restart ends the old connection at once, and its will cannot come late. */
const CLIENT_ID = "agentbeacon-gateway";

/** Mirrors the topics to the user's own broker. */
export function upstreamProvider({ feed, env, log }: Pick<ProviderParts, "feed" | "env" | "log">): Provider {
  const settings = readUpstreamSettings(env);
  if (!settings)
    return passiveProvider(() => ({ name, state: "off", detail: "AGENTBEACON_MQTT_UPSTREAM is not set." }));

  let mirror: Mirror | undefined;
  const link = new BrokerLink({
    address: settings.address,
    log,
    session: () => ({ clientId: CLIENT_ID, will: { ...offlinePublication(feed), qos: 1 } }),
    connected(client, receiveMaximum) {
      mirror = new Mirror({ client, receiveMaximum, feed, settings, log });
      mirror.start();
    },
    lost() {
      mirror?.close();
      mirror = undefined;
    },
  });

  return {
    start: () => link.start(),
    stop: async () => link.stop((await mirror?.publishOffline()) ?? false),
    health() {
      const trouble = link.trouble ?? mirror?.trouble;
      if (trouble) return { name, state: "failing", ...trouble };
      const commands = settings.commands ? "on" : "off";
      return { name, state: "ok", detail: `Mirroring to ${settings.address.label}, with commands ${commands}.` };
    },
  };
}
