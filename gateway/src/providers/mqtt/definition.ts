import type { ProviderDefinition } from "../provider.ts";

export const broker: ProviderDefinition = {
  create: async (parts) => new (await import("./broker.ts")).Broker(parts),
};
