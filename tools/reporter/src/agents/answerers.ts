import type { Agent } from "@agentbeacon/contract";
import type { CourierAnswerer, Surroundings } from "../answering/answerer.ts";
import { inboxAnswerer } from "../answering/inbox.ts";
import { CodexAnswerer } from "./codex/answerer.ts";

/** The agents for which the courier holds asks, or carries replies. A waiting hook is in its agent's adapter. */
export const COURIER_ANSWERERS: Partial<Record<Agent, (surroundings: Surroundings) => CourierAnswerer>> = {
  "claude-code": inboxAnswerer,
  codex: (surroundings) => new CodexAnswerer(surroundings),
  opencode: inboxAnswerer,
};
