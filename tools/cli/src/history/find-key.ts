import { codeOf, encodePart, KEY_PART, type KeysAnswer } from "@agentbeacon/contract";
import { callGateway, requireConnection } from "#client";
import { keyAmong } from "../find-session.ts";
import { eventsOf, paramsOf, type Query } from "./pages.ts";

async function candidates(prefix: string, { machine, agent }: Query): Promise<KeysAnswer["sessions"]> {
  try {
    const path = `/api/v1/history/keys?${paramsOf({ prefix, machine, agent })}`;
    return (await callGateway<KeysAnswer>(requireConnection(), path)).sessions;
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
  }
  // The first release lacks that route, so its events are read through.
  const latest = new Map<string, KeysAnswer["sessions"][number]>();
  for await (const event of eventsOf({ machine, agent, type: "status" })) {
    if (!latest.has(event.key)) latest.set(event.key, event);
  }
  return [...latest.values()];
}

/**
 * The key of the session, anywhere in history, whose id begins as given. A whole key, or text that fits no session, is
 * returned as it is.
 */
export async function findKeyInHistory(given: string, filters: Query): Promise<string> {
  if (given.split(":").length === 3) return given;
  const prefix = KEY_PART.test(given) ? given : encodePart(given);
  return keyAmong(await candidates(prefix, filters), prefix) ?? given;
}
