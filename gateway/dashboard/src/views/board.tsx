import { ALERT_TYPES, LABELS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import { foldText, searchWords } from "@agentbeacon/contract/search";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { acknowledgeAll, newestEpisode } from "../acknowledging.ts";
import { GuardedAction } from "../parts/guarded-action.tsx";
import { Blank } from "../parts/notices.tsx";
import { SessionRow } from "../parts/session-row.tsx";
import { useRight } from "../viewer.ts";
import { asksToBeSeen, headline, typeOf } from "../wording.ts";
import { EmptyBoard } from "./empty-board.tsx";

/** A board longer than this gets a filter. */
const SHORT_BOARD = 12;
const FIRST_ROWS = 8;
const MORE_ROWS = 100;

/**
 * The board's groups in order, each with how many rows it shows before the rest are folded away. Sessions that need the
 * person get more than a screenful.
 */
const GROUPS: readonly [title: string, holds: (session: Session) => boolean, rows: number][] = [
  ["Needs you", ({ status, rank }) => rank < RANK_SETTLED && status === "needs_attention", MORE_ROWS],
  ["Finished", ({ status, rank }) => rank < RANK_SETTLED && ["failed", "completed"].includes(status), FIRST_ROWS],
  ["Under way", ({ status, rank }) => rank < RANK_SETTLED && ["working", "waiting"].includes(status), FIRST_ROWS],
  ["Gone quiet", ({ stale, acknowledged }) => stale && !acknowledged, FIRST_ROWS],
  ["Acknowledged", ({ acknowledged }) => acknowledged, FIRST_ROWS],
];

interface BoardProps {
  sessions: Session[];
  history: boolean;
}

function Group({ title, rows, sessions, history }: BoardProps & { title: string; rows: number }): JSX.Element | null {
  const [shown, setShown] = useState(rows);
  if (sessions.length === 0) return null;
  const hidden = sessions.length - shown;
  return (
    <section>
      <h2>
        {title} <span class="count">{sessions.length}</span>
      </h2>
      <div class="card rows">
        {sessions.slice(0, shown).map((session) => (
          <SessionRow key={session.key} session={session} as={history ? "link" : "row"} />
        ))}
        {hidden > 0 && (
          <button type="button" class="more" onClick={() => setShown(shown + MORE_ROWS)}>
            Show {Math.min(hidden, MORE_ROWS)} more
          </button>
        )}
      </div>
    </section>
  );
}

function Tally({ sessions }: Pick<BoardProps, "sessions">): JSX.Element {
  const unseen = sessions.filter(({ acknowledged }) => !acknowledged).map(typeOf);
  return (
    <ul class="tally totals">
      {ALERT_TYPES.filter((type) => type !== "needs_attention" && unseen.includes(type)).map((type) => (
        <li key={type} class="dotted" data-type={type}>
          {unseen.filter((other) => other === type).length} {LABELS[type]}
        </li>
      ))}
      {unseen.length < sessions.length && <li>{sessions.length - unseen.length} acknowledged</li>}
    </ul>
  );
}

function matches(session: Session, filter: string): boolean {
  const { title, task, project, branch, agent, machine, message } = session;
  const text = foldText([title, task, project, branch, agent, machine, message, LABELS[typeOf(session)]].join(" "));
  return searchWords(filter).every((word) => text.includes(word));
}

export function Board({ sessions, history, cutOff }: BoardProps & { cutOff: boolean }): JSX.Element {
  const [filter, setFilter] = useState("");
  const mayAcknowledge = useRight("acknowledge");
  if (sessions.length === 0 && !cutOff) return <EmptyBoard history={history} />;
  const found = filter ? sessions.filter((session) => matches(session, filter)) : sessions;
  const asking = sessions.filter(asksToBeSeen);
  return (
    <>
      <div class="heading">
        <h1 aria-live="polite">{headline(sessions, cutOff)}</h1>
        {mayAcknowledge && asking.length > 1 && !filter && (
          <GuardedAction class="ack-all" subject={`${newestEpisode(asking)}`} act={async () => acknowledgeAll(asking)}>
            Acknowledge all
          </GuardedAction>
        )}
      </div>
      <Tally sessions={sessions} />
      {(sessions.length > SHORT_BOARD || filter) && (
        <input
          class="board-filter"
          type="search"
          aria-label="Filter the board"
          placeholder="Filter by project, agent, machine or text"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      {filter && found.length === 0 && <Blank title="No session on the board matches" />}
      {GROUPS.map(([title, holds, rows]) => (
        <Group key={title} title={title} rows={rows} sessions={found.filter(holds)} history={history} />
      ))}
    </>
  );
}
