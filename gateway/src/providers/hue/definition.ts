import type { ProviderDefinition } from "../provider.ts";

export const hue: ProviderDefinition = {
  declareSettings: (read) => read.reserve("HUE_"),
  create: async (parts) => (await import("./index.ts")).hueProvider(parts),
};
