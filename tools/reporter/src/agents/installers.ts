import { AGENTS, type Agent } from "@agentbeacon/contract";
import type { Installer } from "./installer.ts";

// Each installer is loaded from its agent's folder. They are listed apart from the adapters, so that a hook does not
// load the parsers that installers need.
const loaded = await Promise.all(
  AGENTS.map(async (agent) => [agent, (await import(`./${agent}/installer.ts`)).installer]),
);

export const INSTALLERS: Readonly<Record<Agent, Installer>> = Object.fromEntries(loaded);
