import type { ProviderDefinition } from "../../provider.ts";

export const upstream: ProviderDefinition = {
  declareSettings: (read) => read.reserve("MQTT_UPSTREAM"),
  create: async (parts) => (await import("./index.ts")).upstreamProvider(parts),
};
