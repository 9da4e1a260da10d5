import { type HistoryEvent, type HistoryNames, LABELS, STATUSES } from "@agentbeacon/contract";
import { capital, eventText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, getEvents } from "../api.ts";
import { useLoad } from "../loading.ts";
import { detailOf, toneOf } from "../parts/event-detail.ts";
import { Blank, LoadError } from "../parts/notices.tsx";
import { whereOf } from "../parts/session-row.tsx";
import { currentRoute, linkTo, type Route, replaceRoute } from "../route.ts";
import { clockTime, dayName, fullTime, midnight, parseDay } from "../time.ts";

const PAGE_EVENTS = 100;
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
  return { q, project, machine, agent, status, type, action, ...range };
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
          placeholder="Search tasks and messages"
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

function EventRow({ event, searching }: { event: HistoryEvent; searching: boolean }): JSX.Element {
  const { at, key, type, action, status, task, message } = event;
  const major = type === "status";
  // An alert has the same text as the status event just before it, so it is not shown twice. A search may leave that
  // event out, so then it is shown.
  const repeats = type === "alert" && event.detail && !searching;
  const text = [!repeats && (message ?? task), detailOf(event)].filter(Boolean).join(" · ");
  return (
    <a class={major ? "event major" : "event"} href={linkTo("session", { key })}>
      <time dateTime={at} title={fullTime(at)}>
        {clockTime(at)}
      </time>
      <strong class="dotted" data-type={major && action !== "stale" ? status : toneOf(event)}>
        {eventText(event)}
      </strong>
      <span class="text" dir="auto">
        {text}
      </span>
      <span class="where">{whereOf(event)}</span>
    </a>
  );
}

/**
 * Groups neighbouring events by day. They stay in the order of arrival, so one that came late from a spool can start a
 * group of its own.
 */
function inDays(events: HistoryEvent[]): { name: string; events: HistoryEvent[] }[] {
  const days: ReturnType<typeof inDays> = [];
  for (const event of events) {
    const name = dayName(event.at);
    if (days.at(-1)?.name !== name) days.push({ name, events: [] });
    days.at(-1)?.events.push(event);
  }
  return days;
}

export function Events({ query }: { query: Query }): JSX.Element {
  // What is on the page already stays there when older events are added below it.
  const [earlier, setEarlier] = useState({ query, events: [] as HistoryEvent[], before: null as number | null });
  const { events: kept, before } = earlier.query === query ? earlier : { events: [], before: null };
  const loaded = useLoad(
    async (isWanted) => {
      const { events, next } = await getEvents({ ...apiQuery(query), before }, PAGE_EVENTS, isWanted);
      return { events: [...kept, ...events], next };
    },
    [query, before],
  );
  const { data } = loaded;
  return (
    <>
      <Filters query={query} />
      <LoadError of={loaded} />
      <div aria-busy={loaded.busy}>
        {data?.events.length === 0 && (
          <Blank title={Object.keys(query).length > 0 ? "Nothing in history matches" : "Nothing has happened yet"} />
        )}
        {inDays(data?.events ?? []).map(({ name, events }) => (
          <section key={events[0]?.id}>
            <h2>{name}</h2>
            <div class="card rows">
              {events.map((event) => (
                <EventRow key={event.id} event={event} searching={Object.keys(query).length > 0} />
              ))}
            </div>
          </section>
        ))}
        {data?.next && (
          <button
            type="button"
            class="more card"
            onClick={() => loaded.busy || setEarlier({ query, events: data.events, before: data.next })}
          >
            Show older events
          </button>
        )}
      </div>
    </>
  );
}
