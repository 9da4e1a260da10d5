import { formatDuration, type Lane } from "@agentbeacon/contract";
import { statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../loading.ts";
import { Icon } from "../parts/icon.tsx";
import { Blank, LoadError } from "../parts/notices.tsx";
import { whereOf } from "../parts/session-row.tsx";
import { Legend, Strip, summaryOf } from "../parts/strip.tsx";
import { usePlace } from "../place.ts";
import { linkTo, type Route, replaceRoute } from "../route.ts";
import { isResult, loadLanes, timeIn } from "../spans.ts";
import { clockTime, dayId, dayName, hourName, midnight, now, parseDay } from "../time.ts";
import { counted, titleOf } from "../wording.ts";

const HOUR = 3_600_000;
const REFRESH_MS = 30_000;
const PAGES_AT_ONCE = 4;
const MOST_TICKS = 8;

interface Day {
  start: number;
  lanes: Lane[];
  whole: boolean;
}

const firstOf = ({ spans }: Lane): number => spans.reduce((first, [began]) => Math.min(first, began), Infinity);
const lastOf = ({ spans }: Lane): number => spans.reduce((last, [, ended]) => Math.max(last, ended), 0);

async function loadDay(day: Date, pages: number): Promise<Day> {
  const range = { since: day.toISOString(), until: midnight(day, 1).toISOString() };
  const { lanes, whole } = await loadLanes(range, pages);
  return { start: day.getTime(), lanes: lanes.sort((a, b) => firstOf(a) - firstOf(b)), whole };
}

/** The axis covers only the hours in which something happened, in whole steps from midnight. */
function axisOf({ start, lanes }: Day): number[] {
  const first = (Math.min(...lanes.map(firstOf)) - start) / HOUR;
  const last = (Math.max(...lanes.map(lastOf)) - start) / HOUR;
  const step = [1, 2, 3].find((hours) => (last - first) / hours <= MOST_TICKS) ?? 4;
  const from = Math.floor(first / step);
  const steps = Math.max(1, Math.ceil(last / step) - from);
  return Array.from({ length: steps + 1 }, (_, index) => start + (from + index) * step * HOUR);
}

/** How the session's day ended, and where its time went. */
function Account({ spans }: Lane): JSX.Element | null {
  const [last, ...earlier] = spans;
  if (!last) return null;
  const [began, , type] = last;
  const failures = earlier.filter((span) => span[2] === "failed").length;
  const rest = [
    failures > 0 && counted(failures, "earlier failure"),
    summaryOf(spans.filter((span) => !isResult(span[2]))),
  ];
  return (
    <span class="account" data-type={type}>
      <b>
        {statusText(type, null)} {isResult(type) ? "at" : "from"} {clockTime(began)}
      </b>
      {rest.map((words) => words && ` · ${words}`)}
    </span>
  );
}

function Chart({ day }: { day: Day }): JSX.Element {
  const ticks = axisOf(day);
  const [from = 0, to = 0] = [ticks[0], ticks.at(-1)];
  return (
    <div class="card lanes" style={{ "--steps": ticks.length - 1 }}>
      <div class="axis" aria-hidden="true">
        <div>
          {ticks.slice(0, -1).map((tick) => (
            <span key={tick}>{hourName(tick)}</span>
          ))}
        </div>
      </div>
      {day.lanes.map((lane) => (
        <a key={lane.key} class="lane" href={linkTo("session", { key: lane.key })}>
          <span class="label">
            <strong dir="auto">{titleOf(lane)}</strong>
            <span>{whereOf(lane)}</span>
          </span>
          <Strip spans={lane.spans} from={from} to={to} />
          <Account {...lane} />
        </a>
      ))}
    </div>
  );
}

function totalsOf({ lanes }: Day): string {
  const working = lanes.reduce((sum, { spans }) => sum + timeIn(spans, "working"), 0);
  return `${counted(lanes.length, "session")}, ${formatDuration(working)} of work`;
}

export function Lanes({ query }: Pick<Route, "query">): JSX.Element {
  const day = parseDay(query.day) ?? midnight(now());
  const [pages, setPages] = useState(PAGES_AT_ONCE);
  const loaded = useLoad(() => loadDay(day, pages), [day, pages], REFRESH_MS);
  const place = usePlace<Day>(query);
  if (!loaded.busy) place.data = loaded.data ?? place.data;
  const data = place.data ?? loaded.data;
  const today = dayId(now());
  const go = (to: string): void => replaceRoute("history/day", { day: to < today ? to : "" });
  return (
    <section aria-busy={loaded.busy}>
      <div class="heading minor">
        <h2>
          {dayName(day)} {data && data.lanes.length > 0 && <span class="count">{totalsOf(data)}</span>}
        </h2>
        <div class="controls">
          <button type="button" class="button" aria-label="The day before" onClick={() => go(dayId(midnight(day, -1)))}>
            <Icon name="before" />
          </button>
          <input
            type="date"
            aria-label="Day"
            value={dayId(day)}
            max={today}
            onChange={(event) => go(event.currentTarget.value)}
          />
          <button
            type="button"
            class="button"
            aria-label="The day after"
            aria-disabled={dayId(day) >= today}
            onClick={() => go(dayId(midnight(day, 1)))}
          >
            <Icon name="after" />
          </button>
        </div>
      </div>
      <LoadError of={loaded} />
      {data?.lanes.length === 0 && <Blank title="No agent ran on this day" />}
      {data && !data.whole && (
        <button type="button" class="more card" onClick={() => setPages(pages + PAGES_AT_ONCE)}>
          Only the end of this busy day is shown. Load more of it
        </button>
      )}
      {data && data.lanes.length > 0 && (
        <>
          <Chart day={data} />
          <Legend />
        </>
      )}
    </section>
  );
}
