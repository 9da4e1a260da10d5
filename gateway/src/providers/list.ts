import { heartbeat } from "./heartbeat/definition.ts";
import { hue } from "./hue/definition.ts";
import { broker } from "./mqtt/definition.ts";
import { upstream } from "./mqtt/upstream/definition.ts";
import type { ProviderDefinition } from "./provider.ts";
import { webhook } from "./webhook/definition.ts";

/** Every provider, in the order in which they start and in which the health report lists them. */
export const PROVIDERS: readonly ProviderDefinition[] = [webhook, broker, upstream, hue, heartbeat];
