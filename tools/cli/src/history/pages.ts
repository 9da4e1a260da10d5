import { type HistoryEvent, type HistoryPage, LIMITS } from "@agentbeacon/contract";
import { callGateway, requireConnection } from "#client";

export type Query = Record<string, string | undefined>;
export type Pages = AsyncGenerator<HistoryEvent[]>;

export function paramsOf(query: Query): URLSearchParams {
  return new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** The events that match, newest first. */
export async function* pagesOf(query: Query, limit = Number.POSITIVE_INFINITY): Pages {
  const connection = requireConnection();
  const params = paramsOf(query);
  for (let left = limit; left > 0; ) {
    params.set("limit", String(Math.min(left, LIMITS.historyPage)));
    const { events, next } = await callGateway<HistoryPage>(connection, `/api/v1/events?${params}`);
    if (events.length > 0) yield events;
    if (next === null) return;
    params.set("before", String(next));
    left -= events.length;
  }
}

export async function* eventsOf(query: Query): AsyncGenerator<HistoryEvent> {
  for await (const events of pagesOf(query)) yield* events;
}
