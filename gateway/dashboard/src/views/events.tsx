import { type HistoryEvent, type HistoryNames, LABELS, STATUSES } from "@agentbeacon/contract";
import { foldText, searchPatterns } from "@agentbeacon/contract/search";
import { capital, eventText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get } from "../api.ts";
import { type EventList, inDays, withNewer, withOlder } from "../event-list.ts";
import { useLoad } from "../loading.ts";
import { detailOf, toneOf } from "../parts/event-detail.ts";
import { Hits } from "../parts/hits.tsx";
import { Blank, LoadError } from "../parts/notices.tsx";
import { whereOf } from "../parts/session-row.tsx";
import { usePlace } from "../place.ts";
import { currentRoute, linkTo, type Route, replaceRoute } from "../route.ts";
import { clockTime, dayName, fullTime, midnight, parseDay } from "../time.ts";

const REFRESH_MS = 3000;
const TYPING_PAUSE_MS = 250;

type Query = Route["query"];
type Choices = [value: string, label: string][];

const KINDS: Choices = [
  ["status", "Status changes"],
  ["alert", "Alerts"],
  ["alert.given_up", "Alerts given up"],
  ["wait", "Waits"],
  ["report", "Updates"],
  ["ack", "Acknowledgements"],
  ["answer", "Answers"],
];

function apiQuery({
  q,
  project,
  machine,
  agent,
  status,
  type: kind,
  from,
  to,
}: Query): Record<string, string | undefined> {
  const [type, action] = kind?.split(".") ?? [];
  const last = parseDay(to);
  const range = { since: parseDay(from)?.toISOString(), until: last ? midnight(last, 1).toISOString() : undefined };
  return {
    q,
    project,
    machine,
    agent,
    status,
    type,
    action,
    unsent: action === "given_up" ? "true" : undefined,
    ...range,
  };
}

/**
 * Sets one filter. The others are read from the address, not from props, because a change of a moment ago may not have
 * been drawn yet.
 */
function change(name: string, value: string): void {
  const { part, query } = currentRoute();
  if (part === "events") replaceRoute("history/events", { ...query, [name]: value });
}

function Filters({ query }: { query: Query }): JSX.Element {
  const names = useLoad(() => get<HistoryNames>("history/names"), []);
  const [text, setText] = useState(query.q ?? "");
  const [open, setOpen] = useState(false);
  const pause = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(pause.current), []);
  useEffect(() => {
    if (pause.current === undefined) setText(query.q ?? "");
  }, [query.q]);
  function type(typed: string): void {
    setText(typed);
    clearTimeout(pause.current);
    pause.current = window.setTimeout(() => {
      pause.current = undefined;
      change("q", typed);
    }, TYPING_PAUSE_MS);
  }

  function named(field: keyof HistoryNames): Choices {
    const all = new Set([...(names.data?.[field] ?? []), ...(query[field] ? [query[field]] : [])]);
    return [...all].sort((a, b) => a.localeCompare(b)).map((name) => [name, name]);
  }
  const selects: [name: string, label: string, choices: Choices][] = [
    ["type", "Kind", KINDS],
    ["status", "Status", STATUSES.map((status) => [status, capital(LABELS[status])])],
    ["project", "Project", named("project")],
    ["agent", "Agent", named("agent")],
    ["machine", "Machine", named("machine")],
  ];
  const used = Object.keys(query).filter((name) => name !== "q").length;
  return (
    <search class={open ? "filters open" : "filters"}>
      <div class="controls">
        <input
          type="search"
          aria-label="Search history"
          placeholder="Search titles and messages"
          value={text}
          onInput={(event) => type(event.currentTarget.value)}
        />
        <button type="button" class="button fold" aria-expanded={open} onClick={() => setOpen(!open)}>
          Filters{used > 0 && ` (${used})`}
        </button>
        {Object.keys(query).length > 0 && (
          <a class="button" href={linkTo("history/events")}>
            Clear
          </a>
        )}
      </div>
      <div class="fields">
        {selects.map(([name, label, choices]) => (
          <label key={name}>
            {label}
            <select value={query[name] ?? ""} onChange={(event) => change(name, event.currentTarget.value)}>
              <option value="">All</option>
              {choices.map(([value, words]) => (
                <option key={value} value={value}>
                  {words}
                </option>
              ))}
            </select>
          </label>
        ))}
        {["from", "to"].map((name) => (
          <label key={name}>
            {capital(name)}
            <input
              type="date"
              value={query[name] ?? ""}
              onChange={(event) => change(name, event.currentTarget.value)}
            />
          </label>
        ))}
      </div>
      <LoadError of={names} />
    </search>
  );
}

function EventRow({ event, query }: { event: HistoryEvent; query: Query }): JSX.Element {
  const { at, key, type, action, status, task, message } = event;
  const major = type === "status";
  const title = event.title ?? task ?? event.project ?? event.agent;
  const patterns = searchPatterns(query.q ?? "");
  // An alert has the same text as the status event just before it, so it is not shown twice. A search may leave that
  // event out, so then it is shown.
  const repeats = type === "alert" && event.detail && Object.keys(query).length === 0;
  const showsTask = task && task !== title && (!message || patterns.some((pattern) => pattern.test(foldText(task))));
  const text = [showsTask && task, !repeats && message, detailOf(event)].filter(Boolean).join(" · ");
  return (
    <a class={major ? "event major" : "event"} href={linkTo("session", { key })}>
      <time dateTime={at} title={fullTime(at)}>
        {clockTime(at)}
      </time>
      <span class="name" dir="auto">
        <Hits text={title} patterns={patterns} />
      </span>
      <strong class="dotted" data-type={major && action !== "stale" ? status : toneOf(event)}>
        {eventText(event)}
      </strong>
      <span class="text" dir="auto">
        <Hits text={text} patterns={patterns} />
      </span>
      <span class="where">
        <Hits text={whereOf(event)} patterns={patterns} />
      </span>
    </a>
  );
}

export function Events({ query }: { query: Query }): JSX.Element {
  const asked = apiQuery(query);
  const place = usePlace<EventList>(query);
  /** The `next` of the list when "Show older" was last pressed. */
  const [pressed, setPressed] = useState<{ id: number; next: number | null }>();
  const wantsOlder = (list?: EventList): boolean => pressed?.id === place.id && pressed.next === list?.next;
  const loaded = useLoad(
    async (isWanted) => {
      let list = await withNewer(asked, place.data, isWanted);
      if (wantsOlder(list)) list = await withOlder(asked, list, isWanted);
      if (isWanted()) place.data = list;
      return list;
    },
    [place.id, pressed],
    REFRESH_MS,
  );
  const list = place.data ?? loaded.data;
  // An alert that was given up twice is listed once.
  const events = list?.events.filter(
    ({ ref }, index, all) => !asked.unsent || all.findIndex((other) => other.ref === ref) === index,
  );
  const isForOlder = wantsOlder(place.data);
  return (
    <>
      <Filters query={query} />
      {!isForOlder && <LoadError of={loaded} />}
      <div class={query.q ? "found" : undefined} aria-busy={loaded.busy}>
        {events?.length === 0 && (
          <Blank title={Object.keys(query).length > 0 ? "Nothing in history matches" : "Nothing has happened yet"} />
        )}
        {inDays(events ?? []).map(([day, those]) => (
          <section key={day}>
            <h2>{dayName(`${day}T00:00`)}</h2>
            <div class="card rows">
              {those.map((event) => (
                <EventRow key={event.id} event={event} query={query} />
              ))}
            </div>
          </section>
        ))}
        {list?.next && (
          <button
            type="button"
            class="more card"
            onClick={() => (isForOlder ? loaded.reload() : setPressed({ id: place.id, next: list.next }))}
          >
            Show older events
          </button>
        )}
      </div>
      {isForOlder && <LoadError of={loaded} />}
    </>
  );
}
