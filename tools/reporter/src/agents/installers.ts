import { AGENTS, type Agent } from "@agentbeacon/contract";
import type { Installer } from "./installer.ts";

// FoundAgent by each agent's folder, and apart from the adapters: a hook must not load the parsers that installers need.
const loaded = await Promise.all(
  AGENTS.map(async (agent) => [agent, (await import(`./${agent}/installer.ts`)).installer]),
);

export const INSTALLERS: Readonly<Record<Agent, Installer>> = Object.fromEntries(loaded);
