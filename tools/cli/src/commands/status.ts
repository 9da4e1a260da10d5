import { LIMITS, normaliseStatus, type Session, STATUSES, type Status, UserError } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import type { Command } from "commander";
import { requireConnection } from "#client";
import { awaitStatus } from "../await-status.ts";
import { boardRows, EMPTY_BOARD, screenWidth } from "../board-text.ts";
import { durationOption } from "../duration-option.ts";
import { findKey, findSession, KEY_HELP, readBoard, shortKeys } from "../find-session.ts";
import { detailLines, placeLines } from "../session-text.ts";
import { statusLine } from "../status-line.ts";

interface Options {
  until?: string;
  timeout?: string;
  line?: boolean;
  json?: boolean;
}

/** As `timeout` gives it. */
const TIMED_OUT = 124;

/** A prompt or a status bar waits for `--line`. */
const LINE_PATIENCE_MS = 1500;

function plain(session: Session): Session {
  return { ...session, message: session.message && withoutMarkdown(session.message, session.reason) };
}

function boardText(sessions: Session[]): string {
  const width = screenWidth();
  const ids = Number.isFinite(width) ? shortKeys(sessions) : new Map(sessions.map(({ key }) => [key, key]));
  return boardRows(sessions.map(plain), { now: Date.now(), width, ids }).flat().join("\n") || EMPTY_BOARD;
}

function detailText(sessions: Session[]): string {
  return sessions.flatMap((session) => detailLines(plain(session), Date.now())).join("\n");
}

function print(sessions: Session[], { json }: Options, asText = detailText): void {
  console.log(json ? JSON.stringify({ sessions }, null, 2) : asText(sessions));
}

async function printOne(given: string, options: Options): Promise<void> {
  const { session, onBoard } = await findSession(requireConnection(), given);
  if (!onBoard) {
    const gone = `no session ${session.key} is on the board. It was ${session.status} when it left.`;
    throw new UserError([gone, ...placeLines(session)].join("\n"));
  }
  print([session], options);
}

/** A fault is the line too, with exit code 0: status bars hide a command that fails, which would look like peace. */
async function printLine(): Promise<void> {
  try {
    console.log(statusLine(await readBoard(requireConnection(), AbortSignal.timeout(LINE_PATIENCE_MS))));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.log(error.code === "unreachable" ? "? gateway away" : "? run agentbeacon doctor");
  }
}

function statusOf(word: string): Status {
  const status = STATUSES.find((each) => each === normaliseStatus(word));
  if (!status) throw new UserError(`--until: "${word}" is not one of ${STATUSES.join(", ")}.`);
  return status;
}

async function printWhenReached(given: string | undefined, until: string, options: Options): Promise<void> {
  const { timeout } = options;
  const statuses = until.split(",").map(statusOf);
  if (!given) throw new UserError(`--until needs a session: ${KEY_HELP}.`);
  const timeoutMs = timeout === undefined ? undefined : durationOption("--timeout", timeout, LIMITS.longestWaitMs);
  if (timeoutMs === 0) throw new UserError("--timeout: 0 leaves no time to look. Leave it out to wait without limit.");
  const key = await findKey(requireConnection(), given);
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
  const { line, until, timeout, json } = options;
  if (line && [key, until, timeout, json].some((each) => each !== undefined)) {
    throw new UserError("--line is for the whole board, and goes with no key and no other option.");
  }
  if (line) return printLine();
  if (until !== undefined) return printWhenReached(key, until, options);
  if (timeout !== undefined) throw new UserError("--timeout goes with --until.");
  return key === undefined ? print(await readBoard(requireConnection()), options, boardText) : printOne(key, options);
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
