import { LIMITS, normaliseStatus, type Session, STATUSES, type Status, UserError } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { requireConnection } from "#client";
import { awaitStatus, TIMED_OUT } from "./await-status.ts";
import { boardRows, EMPTY_BOARD, screenWidth } from "./board-text.ts";
import { durationOption } from "./duration-option.ts";
import { findKey, findSession, KEY_HELP, readBoard, shortKeys } from "./find-session.ts";
import { detailLines, placeLines } from "./session-text.ts";

export interface StatusOptions {
  until?: string;
  timeout?: string;
  json?: boolean;
}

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

function print(sessions: Session[], { json }: StatusOptions, asText = detailText): void {
  console.log(json ? JSON.stringify({ sessions }, null, 2) : asText(sessions));
}

async function printOne(given: string, options: StatusOptions): Promise<void> {
  const { session, onBoard } = await findSession(requireConnection(), given);
  if (!onBoard) {
    const gone = `no session ${session.key} is on the board. It was ${session.status} when it left.`;
    throw new UserError([gone, ...placeLines(session)].join("\n"));
  }
  print([session], options);
}

function statusOf(word: string): Status {
  const status = STATUSES.find((each) => each === normaliseStatus(word));
  if (!status) throw new UserError(`--until: "${word}" is not one of ${STATUSES.join(", ")}.`);
  return status;
}

async function printWhenReached(given: string | undefined, until: string, options: StatusOptions): Promise<void> {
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

export async function printStatus(key: string | undefined, options: StatusOptions): Promise<void> {
  if (options.until !== undefined) return printWhenReached(key, options.until, options);
  if (options.timeout !== undefined) throw new UserError("--timeout goes with --until.");
  return key === undefined ? print(await readBoard(requireConnection()), options, boardText) : printOne(key, options);
}
