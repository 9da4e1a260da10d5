import { AGENTS } from "@agentbeacon/contract";
import type { Command } from "commander";

/** Only the help: bin.ts hands a real hook to its own small bundle. */
export default function hook(command: Command): void {
  command.argument("<agent>", AGENTS.join(", ")).argument("[event]", "the event's name, where the payload lacks it");
}
