import {
  encodePart,
  type HistoryPage,
  type KeysAnswer,
  LIMITS,
  oneLine,
  type Session,
  type SessionRecord,
  UserError,
} from "@agentbeacon/contract";
import { callGateway, type Target } from "#client";

type Known = Pick<Session, "key"> & Partial<Pick<Session, "title" | "task" | "project">>;

const KEY = /^[\w.%~-]+:[\w.%~-]+:[\w.%~-]+$/;
const MOST_LISTED = 20;

/** An id is shown with at least this many characters, and whole if that takes only a few more. */
const SHORT_ID = { least: 8, whole: 14 };

export const KEY_HELP = "its key, such as MB16:codex:s1, or the start of its id";

const idOf = ({ key }: Known): string => key.slice(key.lastIndexOf(":") + 1);

/** A key holds its id encoded, and the person may type either form. */
const encoded = (typed: string): string => (/^[\w.%~-]*$/.test(typed) ? typed : encodePart(typed));

/** The one session whose id is `typed` or begins with it. Throws a list if there are several. */
export function keyAmong(sessions: readonly Known[], typed: string): string | undefined {
  const start = encoded(typed);
  const begun = sessions.filter((each) => start !== "" && idOf(each).startsWith(start));
  const whole = begun.filter((each) => idOf(each) === start);
  const fitting = [...new Map((whole.length > 0 ? whole : begun).map((each) => [each.key, each])).values()];
  if (fitting.length <= 1) return fitting[0]?.key;
  const lines = fitting
    .slice(0, MOST_LISTED)
    .map(({ key, title, task, project }) => `  ${key}  ${oneLine(title ?? task ?? project ?? "")}`.trimEnd());
  const more = fitting.length > MOST_LISTED ? [`  and ${fitting.length - MOST_LISTED} more`] : [];
  const advice = `"${oneLine(typed)}" fits ${fitting.length} sessions. Give more of the id, or a whole key:`;
  throw new UserError([advice, ...lines, ...more].join("\n"));
}

/** By key, the shortest text that `keyAmong` takes for each of these sessions. */
export function shortKeys(sessions: readonly Known[]): Map<string, string> {
  const sorted = sessions.map((each) => ({ key: each.key, id: idOf(each) })).sort((a, b) => (a.id < b.id ? -1 : 1));
  return new Map(
    sorted.map(({ key, id }, index) => {
      const neighbours = [sorted[index - 1], sorted[index + 1]].flatMap((each) => each?.id ?? []);
      // A command would take an id that begins with a dash for an option.
      if (neighbours.includes(id) || id.startsWith("-")) return [key, key];
      let length = id.length <= SHORT_ID.whole ? id.length : SHORT_ID.least;
      while (length < id.length && neighbours.some((other) => other.startsWith(id.slice(0, length)))) length++;
      return [key, id.slice(0, length)];
    }),
  );
}

export async function readBoard(target: Target, signal?: AbortSignal): Promise<Session[]> {
  return (await callGateway<{ sessions: Session[] }>(target, "/api/v1/sessions", { signal })).sessions;
}

/** What the gateway's history answers. A token may have no right to it, and an older gateway lacks some routes. */
async function fromHistory<T>(target: Target, path: string): Promise<T | undefined> {
  try {
    return await callGateway<T>(target, path);
  } catch (error) {
    if (error instanceof UserError && ["forbidden", "not_found", "unknown_session"].includes(error.code)) return;
    throw error;
  }
}

function unknown(given: string): UserError {
  return new UserError(`no session ${oneLine(given)} is on the board. \`agentbeacon status\` lists the keys.`);
}

/** Sessions in history, among them those whose id begins with `prefix`. The first release gives those that left last. */
async function pastSessions(target: Target, prefix: string): Promise<Known[]> {
  const found = await fromHistory<KeysAnswer>(target, `/api/v1/history/keys?${new URLSearchParams({ prefix })}`);
  if (found) return found.sessions;
  return (await fromHistory<HistoryPage>(target, `/api/v1/events?type=left&limit=${LIMITS.historyPage}`))?.events ?? [];
}

/**
 * The key that the person means. A whole key stands as it is, also for a session that has not begun. An id is looked for
 * on the board and then in history, whole before it counts as a start: `job-1` that has left must not mean `job-10`.
 */
export async function findKey(target: Target, given: string, board?: readonly Session[]): Promise<string> {
  const typed = given.trim();
  if (KEY.test(typed)) return typed;
  if (!typed) throw unknown(typed);
  const id = encoded(typed);
  const isWhole = (each: Known): boolean => idOf(each) === id;
  const present = board ?? (await readBoard(target));
  const past = present.some(isWhole) ? [] : await pastSessions(target, id);
  const key = keyAmong(past.filter(isWhole), typed) ?? keyAmong(present, typed) ?? keyAmong(past, typed);
  if (key === undefined) throw unknown(typed);
  return key;
}

/** The session that the person means, as it is or as it was when it left the board. */
export async function findSession(target: Target, given: string): Promise<SessionRecord> {
  const board = await readBoard(target);
  const key = await findKey(target, given, board);
  const session = board.find((each) => each.key === key);
  const record = session
    ? { session, onBoard: true }
    : await fromHistory<SessionRecord>(target, `/api/v1/history/session?${new URLSearchParams({ key })}`);
  if (!record) throw unknown(key);
  return record;
}
