import { formatDuration, type Session, type Wait } from "@agentbeacon/contract";
import { reasonText, statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { acknowledge } from "../acknowledging.ts";
import { linkTo } from "../route.ts";
import { fullTime, moment, now, useNow } from "../time.ts";
import { useRight } from "../viewer.ts";
import { asksToBeSeen, subjectOf, titleOf, typeOf } from "../wording.ts";
import { AskPanel } from "./ask.tsx";
import { GuardedAction } from "./guarded-action.tsx";
import { Icon, Mark } from "./icon.tsx";
import { Message } from "./message.tsx";

export function Elapsed({ since }: { since: string }): JSX.Element {
  return (
    <time dateTime={since} title={fullTime(since)}>
      {formatDuration(useNow() - Date.parse(since))}
    </time>
  );
}

export function Countdown({ wait }: { wait: Wait }): JSX.Element {
  const left = Date.parse(wait.deadline) - useNow();
  const seconds = left >= 60_000 && left < 3_600_000 ? ` ${Math.floor(left / 1000) % 60}s` : "";
  return (
    <time dateTime={wait.deadline} title={`Due ${fullTime(wait.deadline)}`}>
      {left > 0 ? `${formatDuration(left)}${seconds} left` : "Overdue"}
    </time>
  );
}

export function whereOf({ project, branch, agent, machine }: Partial<Session>): string {
  return [project, branch, `${agent} on ${machine}`].filter(Boolean).join(" · ");
}

/** A usage limit and a mute, to follow where the session is. */
export function Remarks({ session: { limit, mutedUntil } }: { session: Session }): JSX.Element {
  const resetsAt = limit?.resetsAt;
  const reset = resetsAt && ` ${Date.parse(resetsAt) > now() ? "resets" : "was reset"} at ${moment(resetsAt)}`;
  return (
    <>
      {limit && <strong> · usage limit{reset}</strong>}
      {mutedUntil && <strong> · muted until {moment(mutedUntil)}</strong>}
    </>
  );
}

/**
 * Acknowledging removes the pressed button, so the focus is moved to the next one. It would otherwise jump to the top
 * of the page.
 */
async function acknowledgeRow(session: Session, button: HTMLButtonElement): Promise<void> {
  const buttons = [...document.querySelectorAll<HTMLElement>(".session .ack")];
  const next = buttons[buttons.indexOf(button) + 1] ?? document.querySelector("main");
  acknowledge(session);
  next?.focus({ preventScroll: !next.matches(".button") || !button.matches(":focus-visible") });
}

interface RowProps {
  session: Session;
  /**
   * `link`: a row on the board that links to its timeline. `row`: the same without the link. `head`: the heading of
   * that timeline. `alone`: the session's page for a browser without history.
   */
  as: "link" | "row" | "head" | "alone";
  left?: boolean;
}

export function SessionRow({ session, as, left }: RowProps): JSX.Element {
  const { key, status, episode, task, message, wait, acknowledged, reason } = session;
  const type = typeOf(session);
  const title = titleOf(session);
  const asks = asksToBeSeen(session) && !left;
  const ask = useRight("answer") && !left ? session.ask : null;
  const mayAcknowledge = useRight("acknowledge");
  const looks = `${asks ? " asks" : ""}${acknowledged ? " seen" : ""}${ask ? " answerable" : ""}`;
  const Heading = as === "head" || as === "alone" ? "h1" : "h3";
  return (
    <article class={`session ${as}${looks}`} data-type={type}>
      <Mark type={type} />
      <div class="what">
        <Heading dir="auto">{as === "link" ? <a href={linkTo("session", { key })}>{title}</a> : title}</Heading>
        <p class="where">
          {whereOf(session)}
          {!left && <Remarks session={session} />}
        </p>
        {task && task !== title && !acknowledged && (
          <p class="where">
            Task: <bdi>{task}</bdi>
          </p>
        )}
      </div>
      <p class="state">
        <strong>{statusText(type, null)}</strong>
        <span>
          {reason && `${reasonText(reason)} · `}
          {left ? "off the board" : <Elapsed since={session.since} />}
        </span>
      </p>
      {message && as !== "head" && (
        <Message key={episode} text={message} whole={asks && status === "needs_attention"} />
      )}
      {wait && !left && (
        <p class="wait" data-type="waiting">
          <Countdown wait={wait} />
          <span>Next: {wait.next}</span>
        </p>
      )}
      {asks && mayAcknowledge && (
        <GuardedAction
          class="ack"
          subject={subjectOf(session)}
          label={`Acknowledge ${title}`}
          act={(button) => acknowledgeRow(session, button)}
        >
          <Icon name="completed" />
          Acknowledge
        </GuardedAction>
      )}
      {ask && <AskPanel key={ask.id} session={session} id={ask.id} />}
    </article>
  );
}
