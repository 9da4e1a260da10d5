import {
  ALERT_TYPES,
  formatDuration,
  type HistoryEvent,
  LABELS,
  type SessionRecord,
  type Span,
} from "@agentbeacon/contract";
import { eventText, statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { get, getEvents, post } from "../api.ts";
import { type Episode, episodesOf, isLatestOfItsAlert } from "../episodes.ts";
import type { Live } from "../live.ts";
import { useLoad } from "../loading.ts";
import { detailOf, toneOf } from "../parts/event-detail.ts";
import { Mark } from "../parts/icon.tsx";
import { Action, LoadError } from "../parts/notices.tsx";
import { Elapsed, SessionRow } from "../parts/session-row.tsx";
import { Strip, timeIn } from "../parts/strip.tsx";
import { clockTime, fullTime, moment, now } from "../time.ts";
import { useRight } from "../viewer.ts";
import { counted } from "../wording.ts";

const PAGE_EVENTS = 300;
/** The timeline is also polled, because the event stream does not say whether an alert was delivered. */
const REFRESH_MS = 3000;
const UPDATES_SHOWN = 3;

interface EpisodeProps {
  episode: Episode;
  reload(): void;
}

function Note({ event, episode, reload }: EpisodeProps & { event: HistoryEvent }): JSX.Element {
  const { at, type, action, ref, message } = event;
  const maySend = useRight("acknowledge");
  const about = type === "wait" ? (message ?? ref) : type === "report" ? message : null;
  return (
    <li>
      <time dateTime={at} title={fullTime(at)}>
        {clockTime(at)}
      </time>
      <p>
        <strong class="dotted" data-type={toneOf(event)}>
          {eventText(event)}
        </strong>{" "}
        {[about, detailOf(event)].filter(Boolean).join(" · ")}
      </p>
      {maySend && (action === "given_up" || action === "refused") && isLatestOfItsAlert(event, episode) && (
        <Action act={() => post(`alerts/${ref}/retry`).then(reload)}>Send again</Action>
      )}
    </li>
  );
}

function EpisodeItem({ episode, reload }: EpisodeProps): JSX.Element {
  const { first, type, text, began, ended, events } = episode;
  const [whole, setWhole] = useState(false);
  const folded = new Set(whole ? [] : events.filter((event) => event.type === "report").slice(0, -UPDATES_SHOWN));
  // An alert's "queued" event is shown only until a later event says what became of it.
  const notes = events.filter(
    (event) => !folded.has(event) && (event.action !== "queued" || event.detail || isLatestOfItsAlert(event, episode)),
  );
  return (
    <li class="episode" data-type={type}>
      <Mark type={type} />
      <h3>
        {statusText(type, first.reason)}{" "}
        <span>
          {ended === null ? (
            <>
              <Elapsed since={first.at} /> so far
            </>
          ) : (
            `for ${formatDuration(ended - began)}`
          )}
        </span>
      </h3>
      <time dateTime={first.at} title={fullTime(began)}>
        {moment(began)}
      </time>
      {text && (
        <p class="message" dir="auto">
          {text}
        </p>
      )}
      {notes.length > 0 && (
        <ul class="notes">
          {folded.size > 0 && (
            <li>
              <button type="button" class="as-link" onClick={() => setWhole(true)}>
                Show {counted(folded.size, "earlier update")}
              </button>
            </li>
          )}
          {notes.map((event) => (
            <Note key={event.id} event={event} episode={episode} reload={reload} />
          ))}
        </ul>
      )}
    </li>
  );
}

function Overview({ episodes }: { episodes: Episode[] }): JSX.Element {
  const spans = episodes.map(({ began, ended, type }): Span => [began, ended ?? now(), type]);
  return (
    <div class="overview">
      <Strip spans={spans} from={spans.at(-1)?.[0] ?? 0} to={spans[0]?.[1] ?? 0} />
      <ul class="tally">
        {ALERT_TYPES.filter((type) => timeIn(spans, type) > 0).map((type) => (
          <li key={type} class="dotted" data-type={type}>
            {LABELS[type]} {formatDuration(timeIn(spans, type))}
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Timeline({ sessionKey: key, live }: { sessionKey: string; live: Live }): JSX.Element {
  const [wanted, setWanted] = useState(PAGE_EVENTS);
  const shown = live.sessions?.find((session) => session.key === key);
  const loaded = useLoad(
    (isWanted) =>
      Promise.all([
        get<SessionRecord>("history/session", { key }),
        getEvents({ key, limit: PAGE_EVENTS }, wanted, isWanted),
      ]),
    [wanted, shown?.episode, shown?.acknowledged],
    REFRESH_MS,
  );
  if (!loaded.data) return <LoadError of={loaded} />;
  const [{ session, onBoard }, { events, next }] = loaded.data;
  const episodes = episodesOf(events);
  return (
    <>
      {live.cutOffAt === null && <LoadError of={loaded} />}
      <div class="card summary">
        <SessionRow session={shown ?? session} as="head" left={!shown && !onBoard} />
        <Overview episodes={episodes} />
      </div>
      <h2>
        Timeline <span class="count">Newest first</span>
      </h2>
      <ol class="card timeline">
        {episodes.map((episode) => (
          <EpisodeItem key={episode.first.episode} episode={episode} reload={loaded.reload} />
        ))}
      </ol>
      {next !== null && (
        <button type="button" class="more card" onClick={() => setWanted(wanted + PAGE_EVENTS)}>
          Show earlier
        </button>
      )}
      <p class="footnote">
        Session <code>{key}</code>
      </p>
    </>
  );
}
