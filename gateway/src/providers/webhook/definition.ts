import type { ProviderDefinition } from "../provider.ts";
import { readWebhookSettings } from "./settings.ts";

export const webhook: ProviderDefinition = {
  declareSettings: readWebhookSettings,
  create: async (parts) => (await import("./index.ts")).webhookProvider(parts),
};
