import { codeOf, encodePart, KEY_PART, type KeysAnswer, oneLine, UserError } from "@agentbeacon/contract";
import { callGateway, requireConnection } from "#client";
import { eventsOf, paramsOf, type Query } from "./pages.ts";

const MOST_LISTED = 20;

const idOf = (key: string): string => key.split(":")[2] ?? "";

/** The first release has no route for this, so its events are read through. */
async function findInEvents(prefix: string, { machine, agent }: Query): Promise<KeysAnswer> {
  const found = new Map<string, KeysAnswer["sessions"][number]>();
  for await (const event of eventsOf({ machine, agent, type: "status" })) {
    if (!found.has(event.key) && idOf(event.key).startsWith(prefix)) found.set(event.key, event);
  }
  return { sessions: [...found.values()], count: found.size };
}

async function findSessions(prefix: string, { machine, agent }: Query): Promise<KeysAnswer> {
  try {
    return await callGateway(requireConnection(), `/api/v1/history/keys?${paramsOf({ prefix, machine, agent })}`);
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
    return findInEvents(prefix, { machine, agent });
  }
}

/**
 * The key of the session in history whose id begins as given, as it was reported or as a key spells it. A whole key, or
 * text that fits no session, is returned as it is.
 */
export async function findKey(given: string, filters: Query): Promise<string> {
  if (given.split(":").length === 3) return given;
  const prefix = KEY_PART.test(given) ? given : encodePart(given);
  const begun = await findSessions(prefix, filters);
  const whole = begun.sessions.filter(({ key }) => idOf(key) === prefix);
  const { sessions, count } = whole.length > 0 ? { sessions: whole, count: whole.length } : begun;
  if (count <= 1) return sessions[0]?.key ?? given;
  const lines = sessions
    .slice(0, MOST_LISTED)
    .map(({ key, title, task, project }) => `  ${key}  ${oneLine(title ?? task ?? project ?? "")}`.trimEnd());
  const more = count > lines.length ? [`  and ${count - lines.length} more`] : [];
  const advice = `"${given}" fits ${count} sessions. Give more of the id, or a whole key:`;
  throw new UserError([advice, ...lines, ...more].join("\n"));
}
