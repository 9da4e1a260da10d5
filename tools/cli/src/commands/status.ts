import { UserError } from "@agentbeacon/contract";
import type { Command } from "commander";
import { requireConnection } from "#client";
import { TIMED_OUT } from "../await-status.ts";
import { KEY_HELP, readBoard } from "../find-session.ts";
import type { StatusOptions } from "../print-status.ts";
import { statusLine } from "../status-line.ts";

/** A prompt or a status bar waits for `--line`. */
const LINE_PATIENCE_MS = 1500;

/** A fault is the line too, with exit code 0: status bars hide a command that fails, which would look like peace. */
async function printLine(): Promise<void> {
  try {
    console.log(statusLine(await readBoard(requireConnection(), AbortSignal.timeout(LINE_PATIENCE_MS))));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.log(error.code === "unreachable" ? "? gateway away" : "? run agentbeacon doctor");
  }
}

async function run(key: string | undefined, { line, ...options }: StatusOptions & { line?: boolean }): Promise<void> {
  // Loaded only here, since measuring widths and reading Markdown take longer to load than all of `--line`.
  if (!line) return (await import("../print-status.ts")).printStatus(key, options);
  if (key !== undefined || Object.keys(options).length > 0) {
    throw new UserError("--line is for the whole board, and goes with no key and no other option.");
  }
  return printLine();
}

export default function status(command: Command): void {
  command
    .argument("[key]", `all about one session: ${KEY_HELP}`)
    .option("--until <status>", "block until the session has this status, or one of several with commas between")
    .option("--timeout <duration>", `give up after this long, with exit code ${TIMED_OUT}`)
    .option("--line", "print one short line, for a status bar or a prompt")
    .option("--json", "print the board as JSON")
    .action(run);
}
