import type { ProviderDefinition } from "../provider.ts";
import { readHeartbeatUrl } from "./settings.ts";

export const heartbeat: ProviderDefinition = {
  declareSettings: readHeartbeatUrl,
  create: async (parts) => (await import("./index.ts")).heartbeatProvider(parts),
};
