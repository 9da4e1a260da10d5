import type { HistoryEvent, HistoryPage } from "@agentbeacon/contract";
import { get, getEvents } from "./api.ts";
import { dayId } from "./time.ts";

const PAGE_EVENTS = 100;

/** A list that is left open grows to this length, and then drops its oldest events. */
const MOST_EVENTS = 1000;

type Query = Record<string, string | undefined>;

export interface EventList extends HistoryPage {
  /** The id of history's newest event when the list was made, whether or not that matches. */
  newest: number;
}

/** A first page, or a known list with what has happened since. */
export async function withNewer(
  query: Query,
  known: EventList | undefined,
  isWanted: () => boolean,
): Promise<EventList> {
  const newest = (await get<HistoryPage>("events", { limit: 1 })).events[0]?.id ?? 0;
  if (known?.newest === newest) return known;
  // An alert leaves the list of unsent ones when it is sent again, so that list is not added to but read anew.
  const kept = known && known.newest < newest && !query.unsent ? known : null;
  const wanted = kept ? MOST_EVENTS : Math.max(PAGE_EVENTS, known?.events.length ?? 0);
  const page = await getEvents({ ...query, before: newest + 1, after: kept?.newest }, wanted, isWanted);
  if (!kept || page.next !== null) return { ...page, newest };
  const events = [...page.events, ...kept.events];
  const dropped = events.splice(Math.max(MOST_EVENTS, kept.events.length));
  return { events, next: dropped[0] ? dropped[0].id + 1 : kept.next, newest };
}

export async function withOlder(query: Query, list: EventList, isWanted: () => boolean): Promise<EventList> {
  const { events, next } = await getEvents({ ...query, before: list.next }, PAGE_EVENTS, isWanted);
  return { ...list, events: [...list.events, ...events], next };
}

/** By when they happened, the latest first. They come in the order of arrival, which a machine's backlog upsets. */
export function inDays(events: HistoryEvent[]): [day: string, events: HistoryEvent[]][] {
  const days = new Map<string, HistoryEvent[]>();
  for (const event of [...events].sort((a, b) => Date.parse(b.at) - Date.parse(a.at))) {
    const day = dayId(event.at);
    if (!days.get(day)?.push(event)) days.set(day, [event]);
  }
  return [...days];
}
