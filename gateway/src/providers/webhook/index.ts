import type { ProviderHealth } from "@agentbeacon/contract";
import { addressForPhone } from "../../addresses.ts";
import { SettingsReader } from "../../settings-reader.ts";
import { loadKept, saveKept } from "../../store/kept.ts";
import type { Delivery, Provider, ProviderParts } from "../provider.ts";
import { webhookDestination } from "./destination.ts";
import { linksAt } from "./links.ts";
import { readWebhookSettings, type WebhookSettings } from "./settings.ts";

const NO_WEBHOOK: ProviderHealth = {
  name: "webhook",
  state: "off",
  detail: "No alert reaches a phone.",
  remedy: "Run `agentbeacon phone` on the gateway's machine, or set AGENTBEACON_WEBHOOK_URL there.",
};

/** Sends alerts through the engine's outbox to AGENTBEACON_WEBHOOK_URL, or else to the topic of `agentbeacon phone`. */
export function webhookProvider(parts: ProviderParts): Provider {
  const { database, access, time, addDestination } = parts;
  const { url, ...given } = readWebhookSettings(new SettingsReader(parts.env));
  const links = linksAt(
    addressForPhone(parts.settings),
    parts.buttons,
    parts.settings.webhookAnswers ? parts.findOpenAsk : undefined,
  );
  if ((loadKept(database, "webhook is set") ?? false) !== (url !== null))
    database.write(() => saveKept(database, "webhook is set", url !== null));

  let delivery: Delivery | undefined;
  let topic: WebhookSettings | undefined;
  let testedAt: number | undefined;
  function followSavedTopic(): void {
    const saved = loadKept(database, "phone");
    if (!saved || saved.testedAt === testedAt) return;
    testedAt = saved.testedAt;
    topic ??= { ...given, format: "ntfy", url: new URL(saved.url) };
    topic.url = new URL(saved.url);
    topic.authorization = given.authorization ?? saved.authorization;
    if (delivery) delivery.recover();
    else delivery = addDestination(webhookDestination(topic, links, time));
  }

  if (url) delivery = addDestination(webhookDestination({ ...given, url }, links, time));
  else followSavedTopic();
  // Access notices when a command has written to the database.
  const stopFollowing = url ? undefined : access.on("changed", followSavedTopic);
  return { start: async () => {}, stop: async () => stopFollowing?.(), health: () => delivery?.health() ?? NO_WEBHOOK };
}
