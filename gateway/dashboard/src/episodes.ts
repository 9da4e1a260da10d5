import type { AlertType, HistoryEvent, Span } from "@agentbeacon/contract";

export interface Episode {
  /** The episode's status event or, if that was not loaded, its oldest event that was. */
  first: HistoryEvent;
  type: AlertType;
  /** Its message or, without one, its task if that has changed since the episode before. */
  text: string | null;
  began: number;
  ended: number;
  /** What happened in it, oldest first. */
  events: HistoryEvent[];
}

/** Groups a session's events into episodes, which take their times from its spans. All lists are newest first. */
export function episodesOf(events: HistoryEvent[], spans: Span[]): Episode[] {
  const spanOf = new Map(spans.map((span) => [span[3], span]));
  const episodes = new Map<number, Episode>();
  const oldestFirst = [...events].reverse();
  let task: string | null = null;
  // A wait opens a moment before the status that it causes, so the status events are gathered first.
  for (const event of [...oldestFirst.filter(({ type }) => type === "status"), ...oldestFirst]) {
    const type = event.action === "stale" ? "stale" : event.status;
    // An episode that took no time has no span.
    const [began = Date.parse(event.at), ended = began] = spanOf.get(event.episode) ?? [];
    const episode: Episode = episodes.get(event.episode) ?? {
      first: event,
      type,
      text: event.message ?? (event.task === task ? null : event.task),
      began,
      ended,
      events: [],
    };
    episodes.set(event.episode, episode);
    task = event.task ?? task;
    if (event.type !== "status") episode.events.push(event);
  }
  return [...episodes.values()].sort((a, b) => b.first.episode - a.first.episode);
}

/** Whether the episode has no later event about the same alert. */
export function isLatestOfItsAlert(event: HistoryEvent, { events }: Episode): boolean {
  return !events.some(({ type, ref, id }) => type === "alert" && ref === event.ref && id > event.id);
}
