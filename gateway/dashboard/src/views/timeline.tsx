import {
  formatDuration,
  type HistoryEvent,
  type HistoryPage,
  type SessionRecord,
  type Span,
} from "@agentbeacon/contract";
import { eventText, statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { get, getEvents } from "../api.ts";
import { type Episode, episodesOf, isLatestOfItsAlert } from "../episodes.ts";
import type { Live } from "../live.ts";
import { useLoad } from "../loading.ts";
import { detailOf, toneOf } from "../parts/event-detail.ts";
import { Mark } from "../parts/icon.tsx";
import { LoadError } from "../parts/notices.tsx";
import { SendAgain } from "../parts/send-again.tsx";
import { Elapsed, SessionRow } from "../parts/session-row.tsx";
import { Legend, Strip } from "../parts/strip.tsx";
import { Whereabouts } from "../parts/whereabouts.tsx";
import { loadLanes } from "../spans.ts";
import { clockTime, dayId, fullTime, moment, now, shortDate } from "../time.ts";
import { counted } from "../wording.ts";

const PAGE_EVENTS = 300;
/** The timeline is also polled, because the event stream does not say whether an alert was delivered. */
const REFRESH_MS = 3000;
const UPDATES_SHOWN = 3;

interface EpisodeProps {
  episode: Episode;
  record: SessionRecord;
  reload(): void;
}

const isOpen = ({ session, onBoard }: SessionRecord, episode: number): boolean =>
  onBoard && session.episode === episode;

function Note({ event, episode, record, reload }: EpisodeProps & { event: HistoryEvent }): JSX.Element {
  const { at, type, ref, message } = event;
  const about = type === "wait" ? (message ?? ref) : type === "report" ? message : null;
  // Under an earlier day's heading, a bare time would read as one of that day.
  const isDated = [at, episode.began].some((time) => dayId(time) !== dayId(now()));
  return (
    <li>
      <time dateTime={at} title={fullTime(at)}>
        {isDated && `${shortDate(at)}, `}
        {clockTime(at)}
      </time>
      <p>
        <strong class="dotted" data-type={toneOf(event)}>
          {eventText(event)}
        </strong>{" "}
        {[about, detailOf(event)].filter(Boolean).join(" · ")}
      </p>
      {type === "alert" && ref && isLatestOfItsAlert(event, episode) && (
        <SendAgain alertId={ref} record={record} reload={reload} />
      )}
    </li>
  );
}

function EpisodeItem(props: EpisodeProps): JSX.Element {
  const { episode, record } = props;
  const since = new Date(episode.began).toISOString();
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
          {isOpen(record, first.episode) ? (
            <>
              <Elapsed since={since} /> so far
            </>
          ) : (
            `for ${formatDuration(ended - began)}`
          )}
        </span>
      </h3>
      <time dateTime={since} title={fullTime(began)}>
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
            <Note key={event.id} event={event} {...props} />
          ))}
        </ul>
      )}
    </li>
  );
}

function Overview({ spans }: { spans: Span[] }): JSX.Element {
  return (
    <div class="overview">
      <Strip spans={spans} from={spans.at(-1)?.[0] ?? 0} to={spans[0]?.[1] ?? 0} />
      <Legend spans={spans} />
    </div>
  );
}

/** All of a session's spans, however few of its events are loaded. If those are all, they say how far back to look. */
async function loadSpans(key: string, { events, next }: HistoryPage): Promise<Span[]> {
  const since = new Date(next === null ? Math.min(now(), ...events.map(({ at }) => Date.parse(at))) : 0).toISOString();
  const { lanes } = await loadLanes({ key, since, until: "9999-01-01T00:00:00Z" });
  return lanes[0]?.spans ?? [];
}

export function Timeline({ sessionKey: key, live }: { sessionKey: string; live: Live }): JSX.Element {
  const [wanted, setWanted] = useState(PAGE_EVENTS);
  const shown = live.sessions?.find((session) => session.key === key);
  const known = useRef({ stage: "", spans: [] as Span[] });
  const loaded = useLoad(
    async (isWanted) => {
      const record = await get<SessionRecord>("history/session", { key });
      const page = await getEvents({ key, limit: PAGE_EVENTS }, wanted, isWanted);
      // The spans are slower to read than the rest, and change only with one of these.
      const stage = [record.session.episode, record.session.ended, record.onBoard].join();
      if (known.current.stage !== stage) known.current = { stage, spans: await loadSpans(key, page) };
      return { record, ...page, spans: known.current.spans };
    },
    [wanted, shown?.episode, shown?.acknowledged],
    REFRESH_MS,
  );
  // What was loaded last stays if "Show earlier" fails.
  const last = useRef(loaded.data);
  last.current = loaded.data ?? last.current;
  if (!last.current) return <LoadError of={loaded} />;
  const { record, events, next, spans: stored } = last.current;
  const spans = stored.map(
    ([began, ended, type, episode]): Span => [began, isOpen(record, episode) ? now() : ended, type, episode],
  );
  return (
    <>
      {live.cutOffAt === null && <LoadError of={loaded} />}
      <div class="card summary">
        <SessionRow session={shown ?? record.session} as="head" left={!shown && !record.onBoard} />
        <Whereabouts session={{ ...shown, ...record.session }} />
        <Overview spans={spans} />
      </div>
      <h2>
        Timeline <span class="count">Newest first</span>
      </h2>
      <ol class="card timeline">
        {episodesOf(events, spans).map((episode) => (
          <EpisodeItem key={episode.first.episode} episode={episode} record={record} reload={loaded.reload} />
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
