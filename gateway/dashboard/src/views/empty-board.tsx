import type { HistoryPage } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { get } from "../api.ts";
import { useLoad } from "../loading.ts";
import { linkTo } from "../route.ts";
import { dayId } from "../time.ts";

/** The steps are spread out for a newcomer, and folded away once history shows that an agent has reported. */
export function EmptyBoard({ history }: { history: boolean }): JSX.Element {
  const past = useLoad(async () => (history ? (await get<HistoryPage>("events", { limit: 1 })).events : []), []);
  const last = past.data?.[0];
  return (
    <div class="welcome">
      <span class="beacon" />
      <h1>Nothing is running</h1>
      <p class="lead">Sessions appear here as soon as an agent starts work.</p>
      {last && (
        <p class="lead">
          <a href={linkTo("history/day", { day: dayId(last.at) })}>See what happened earlier</a>
        </p>
      )}
      {!past.busy && (
        <details open={!last}>
          <summary>{last ? "Connect another machine" : "Connect your first agent"}</summary>
          <ol class="card rows steps">
            <li>
              On the gateway, make a token for the machine that runs your agents.
              <code>agentbeacon token add laptop</code>
            </li>
            <li>
              On that machine, run the line that it prints. It finds your agents and connects them.
              <code>agentbeacon connect {location.origin + location.pathname.replace(/\/$/, "")} --token …</code>
            </li>
            <li>
              Give an agent a task, or try it by hand.
              <code>agentbeacon report needs_attention --message "Hello"</code>
            </li>
          </ol>
        </details>
      )}
    </div>
  );
}
