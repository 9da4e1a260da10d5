import { dirname } from "node:path";
import { styleText } from "node:util";
import type { Command } from "commander";
import type { Check } from "#reporter";
import {
  checkAgents,
  checkAnswering,
  checkDesktop,
  checkGateway,
  checkSettings,
  checkSpools,
  thisUser,
} from "#reporter";

const COLOURS = { ok: "green", off: "dim", warning: "yellow", failed: "red" } as const;
const STATE_WIDTH = "warning".length;

function describe({ name, state, detail, remedy }: Check, nameWidth: number): string {
  const label = state.padEnd(STATE_WIDTH);
  const coloured = process.stdout.isTTY && process.stdout.hasColors() ? styleText(COLOURS[state], label) : label;
  const line = `${coloured}  ${name.padEnd(nameWidth)}  ${detail}`;
  return remedy ? `${line}\n${" ".repeat(STATE_WIDTH + nameWidth + 4)}${remedy}` : line;
}

async function run({ testAlert, json }: { testAlert: boolean; json?: boolean }): Promise<void> {
  const user = thisUser();
  const { env, paths } = user;
  const [gateway, agents, answering, desktop] = await Promise.all([
    checkGateway(paths.home, env, { testAlert, packageFolder: dirname(paths.dist) }),
    checkAgents(user),
    checkAnswering(paths.home, env),
    checkDesktop(paths, env, { testAlert }),
  ]);
  const checks = [
    ...gateway,
    checkSettings(paths.home, env),
    ...checkSpools(paths.home, gateway),
    ...agents,
    ...answering,
    ...desktop,
  ];
  const ok = checks.every(({ state }) => state !== "failed");
  const nameWidth = Math.max(...checks.map(({ name }) => name.length));
  console.log(
    json ? JSON.stringify({ ok, checks }, null, 2) : checks.map((check) => describe(check, nameWidth)).join("\n"),
  );
  if (!ok) process.exitCode = 1;
}

export default function doctor(command: Command): void {
  command
    .option("--no-test-alert", "send no alert to the webhook")
    .option("--json", "print the checks as JSON")
    .action(run);
}
