import { basename } from "node:path";
import { AGENTS, DEFAULT_AGENT } from "@agentbeacon/contract";
import { ADAPTERS } from "../agents/adapters.ts";

/** Programs that only start another. */
const LAUNCHER = /^(?:npx|bunx|pnpm|node|bun|env|nice|nohup|timeout|caffeinate|sh|bash|zsh)$/;
const NO_PROGRAM = /^-|^[\d.]+[smhd]?$|^(?:dlx|exec)$/;

/** The agent that a command line starts, under the name that its hooks use, or else the program's own name. */
export function agentOf(command: readonly string[]): string {
  // What follows `-c` or `-e` is a script's text, which stays on this machine.
  const inline = command.findIndex((word) => /^-(?:\w*c|e|-eval)$/.test(word));
  const names = command
    .slice(0, inline > 0 ? inline : undefined)
    .map((word, index) => (index > 0 && /[=\s(]/.test(word) ? "-" : basename(word)))
    .filter((name) => !NO_PROGRAM.test(name));
  const name = names.find((each) => !LAUNCHER.test(each)) ?? names[0] ?? "";
  return AGENTS.find((agent) => ADAPTERS[agent].program.test(name)) ?? (name || DEFAULT_AGENT);
}
