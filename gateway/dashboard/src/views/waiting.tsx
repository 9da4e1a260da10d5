import { formatDuration, type Waited, type WaitingAnswer } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { get } from "../api.ts";
import { useLoad } from "../loading.ts";
import { Blank, LoadError } from "../parts/notices.tsx";
import { linkTo, type Route, replaceRoute } from "../route.ts";
import { dayId, dayName, midnight, now, shortDate, weekday } from "../time.ts";
import { counted } from "../wording.ts";

const RANGES = ["7", "14", "30"] as const;
const REFRESH_MS = 60_000;

type Days = WaitingAnswer["days"];

function sumOf(parts: Waited[]): Omit<Waited, "project"> {
  return parts.reduce((sum, { ms, asks }) => ({ ms: sum.ms + ms, asks: sum.asks + asks }), { ms: 0, asks: 0 });
}

function byProject(days: Days): Waited[] {
  const sums = new Map<string | null, Waited>();
  for (const part of days.flatMap(({ projects }) => projects)) {
    const known = sums.get(part.project);
    sums.set(part.project, known ? { ...part, ...sumOf([known, part]) } : part);
  }
  return [...sums.values()].sort((a, b) => b.ms - a.ms);
}

const average = ({ ms, asks }: Omit<Waited, "project">): string => (asks > 0 ? formatDuration(ms / asks) : "–");

function Figures({ days }: { days: Days }): JSX.Element {
  const total = sumOf(days.flatMap(({ projects }) => projects));
  const figures = [
    ["Today", formatDuration(sumOf(days.at(-1)?.projects ?? []).ms)],
    [`In ${days.length} days`, formatDuration(total.ms)],
    ["Per request", average(total)],
  ];
  return (
    <dl class="figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Bars({ days, chosen, choose }: { days: Days; chosen?: string; choose(day: string): void }): JSX.Element {
  const most = Math.max(1, ...days.map(({ projects }) => sumOf(projects).ms));
  return (
    <div class={`bars of-${days.length}${chosen ? " narrowed" : ""}`} data-type="needs_attention">
      {days.map(({ day, projects }) => {
        const { ms, asks } = sumOf(projects);
        const label = `${dayName(day)}: ${formatDuration(ms)}, ${counted(asks, "request")}`;
        return (
          <button
            key={day}
            type="button"
            title={label}
            aria-pressed={day === chosen}
            onClick={() => choose(day === chosen ? "" : dayId(day))}
          >
            <span class="value">{ms > 0 && formatDuration(ms)}</span>
            <i class={ms > 0 ? undefined : "nothing"} style={{ height: `${(9 * ms) / most}rem` }} />
            <span class="day">{days.length > 7 ? shortDate(day) : weekday(day)}</span>
          </button>
        );
      })}
    </div>
  );
}

function Projects({ projects }: { projects: Waited[] }): JSX.Element {
  if (projects.length === 0) return <Blank title="No agent had to wait for you" />;
  const most = Math.max(1, projects[0]?.ms ?? 0);
  return (
    <div class="card">
      <table class="projects" data-type="needs_attention">
        <thead>
          <tr>
            <th>Project</th>
            <td class="share" />
            <th>Waited</th>
            <th>Requests</th>
            <th>Average</th>
          </tr>
        </thead>
        <tbody>
          {projects.map(({ project, ms, asks }) => (
            <tr key={project}>
              <th scope="row">
                {project ? (
                  <a href={linkTo("history/events", { project, status: "needs_attention", type: "status" })}>
                    {project}
                  </a>
                ) : (
                  "No project"
                )}
              </th>
              <td class="share">
                <i style={{ width: `${(100 * ms) / most}%` }} />
              </td>
              <td>{formatDuration(ms)}</td>
              <td>{asks}</td>
              <td>{average({ ms, asks })}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Waiting({ query }: Pick<Route, "query">): JSX.Element {
  const range = RANGES.find((days) => days === query.days) ?? RANGES[0];
  const starts = (): string[] =>
    Array.from({ length: +range }, (_, index) => midnight(now(), index + 1 - +range).toISOString());
  const loaded = useLoad(() => get<WaitingAnswer>("history/waiting", { days: starts().join() }), [range], REFRESH_MS);
  const days = loaded.data?.days;
  const chosen = days?.find(({ day }) => dayId(day) === query.day);
  return (
    <section aria-busy={loaded.busy}>
      <div class="heading minor">
        <h2>How long agents sat waiting for you</h2>
        <nav class="segments" aria-label="Range">
          {RANGES.map((option) => (
            <a
              key={option}
              href={linkTo("history/waiting", { days: option })}
              aria-current={option === range ? "page" : undefined}
            >
              {option} days
            </a>
          ))}
        </nav>
      </div>
      <LoadError of={loaded} />
      {days && (
        <>
          <div class="card">
            <Figures days={days} />
            <Bars
              days={days}
              chosen={chosen?.day}
              choose={(day) => replaceRoute("history/waiting", { days: range, day })}
            />
          </div>
          <h2>
            By project <span class="count">{chosen ? dayName(chosen.day) : `Last ${days.length} days`}</span>
          </h2>
          <Projects projects={byProject(chosen ? [chosen] : days)} />
        </>
      )}
    </section>
  );
}
