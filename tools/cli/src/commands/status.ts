import { LIMITS, normaliseStatus, type Session, STATUSES, type Status, UserError } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import type { Command } from "commander";
import { callGateway, requireConnection } from "#client";
import { awaitStatus } from "../await-status.ts";
import { boardLines, EMPTY_BOARD } from "../board-text.ts";
import { durationOption } from "../duration-option.ts";

interface Options {
  until?: string;
  timeout?: string;
  json?: boolean;
}

/** As `timeout` gives it. */
const TIMED_OUT = 124;
const KEY = /^[\w.%~-]+:[\w.%~-]+:[\w.%~-]+$/;

function print(sessions: Session[], { json }: Options): void {
  const plain = sessions.map((each) => ({
    ...each,
    message: each.message && withoutMarkdown(each.message, each.reason),
  }));
  const lines = boardLines(plain, Date.now(), ({ key }) => key);
  console.log(json ? JSON.stringify({ sessions }, null, 2) : lines.join("\n") || EMPTY_BOARD);
}

function statusOf(word: string): Status {
  const status = STATUSES.find((each) => each === normaliseStatus(word));
  if (!status) throw new UserError(`--until: "${word}" is not one of ${STATUSES.join(", ")}.`);
  return status;
}

async function printWhenReached(key: string | undefined, until: string, options: Options): Promise<void> {
  const { timeout } = options;
  const statuses = until.split(",").map(statusOf);
  if (!key || !KEY.test(key)) {
    throw new UserError("--until needs a session's key as `agentbeacon status` shows it, such as MB16:codex:s1.");
  }
  const timeoutMs = timeout === undefined ? undefined : durationOption("--timeout", timeout, LIMITS.longestWaitMs);
  if (timeoutMs === 0) throw new UserError("--timeout: 0 leaves no time to look. Leave it out to wait without limit.");
  const warn = (problem: string): void => console.error(`agentbeacon: ${problem}`);
  const { how, session } = await awaitStatus(requireConnection(), { key, statuses, timeoutMs }, warn);

  if (session || options.json) print(session ? [session] : [], options);
  const wanted = statuses.join(" or ");
  if (how === "never") throw new UserError(`${key} is over, and never became ${wanted}. It was ${session?.status}.`);
  if (how === "reached") return;
  warn(session ? `${key} is not ${wanted} after ${timeout}.` : `no session ${key} was seen in ${timeout}.`);
  process.exitCode = TIMED_OUT;
}

async function run(key: string | undefined, options: Options): Promise<void> {
  if (options.until !== undefined) return printWhenReached(key, options.until, options);
  if (options.timeout !== undefined) throw new UserError("--timeout goes with --until.");
  const board = await callGateway<{ sessions: Session[] }>(requireConnection(), "/api/v1/sessions");
  const sessions = board.sessions.filter((session) => key === undefined || session.key === key);
  if (key !== undefined && sessions.length === 0) {
    throw new UserError(`no session ${key} is on the board. \`agentbeacon status\` lists the keys.`);
  }
  print(sessions, options);
}

export default function status(command: Command): void {
  command
    .argument("[key]", "only this session, such as MB16:codex:s1")
    .option("--until <status>", "block until the session has this status, or one of several with commas between")
    .option("--timeout <duration>", `give up after this long, with exit code ${TIMED_OUT}`)
    .option("--json", "print the board as JSON")
    .action(run);
}
