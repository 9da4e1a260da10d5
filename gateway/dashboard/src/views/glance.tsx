import { LABELS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { acknowledge } from "../acknowledging.ts";
import type { Live } from "../live.ts";
import { GuardedAction } from "../parts/guarded-action.tsx";
import { Icon } from "../parts/icon.tsx";
import { Action } from "../parts/notices.tsx";
import { Countdown, Elapsed, Remarks, whereOf } from "../parts/session-row.tsx";
import { linkTo } from "../route.ts";
import { clockTime, moment, useNow } from "../time.ts";
import { useRight } from "../viewer.ts";
import { asksToBeSeen, subjectOf, titleOf, typeOf } from "../wording.ts";

/** The sizes that are tried, as shares of the largest. */
const SIZES = [1, 0.85, 0.72, 0.6, 0.5, 0.42, 0.35];

/**
 * Keeps the screen on. Browsers offer the wake lock only over HTTPS or on localhost, and take it back whenever the page
 * is hidden.
 */
function keepAwake(): () => void {
  let lock: Promise<WakeLockSentinel | undefined> | undefined;
  function request(): void {
    if (document.hidden) return;
    lock = navigator.wakeLock?.request("screen").catch((error) => void console.warn("The screen may sleep:", error));
  }
  request();
  document.addEventListener("visibilitychange", request);
  return () => {
    document.removeEventListener("visibilitychange", request);
    void lock?.then((held) => held?.release());
  };
}

function leaveOnEscape(): () => void {
  function leave({ key }: KeyboardEvent): void {
    if (key === "Escape") location.hash = "#/";
  }
  addEventListener("keydown", leave);
  return () => {
    removeEventListener("keydown", leave);
    if (document.fullscreenElement) void document.exitFullscreen();
  };
}

const toggleFullScreen = (): Promise<void> =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

const Clock = (): JSX.Element => <>{clockTime(useNow())}</>;

/** Shows its text at the largest size at which all of it fits. What does not fit at the smallest is scrolled. */
function Fitted({ children }: { children: ComponentChildren }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    function fit(): void {
      const { scrollTop } = element;
      element.tabIndex = -1;
      const fits = SIZES.some((size) => {
        element.style.setProperty("--size", String(size));
        return element.scrollHeight <= element.clientHeight;
      });
      if (!fits) Object.assign(element, { tabIndex: 0, scrollTop });
    }
    fit();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  });
  return (
    <div class="middle" ref={box}>
      {children}
    </div>
  );
}

function Foremost({ session }: { session: Session }): JSX.Element {
  const type = typeOf(session);
  return (
    <>
      <h1>
        <Icon name={type} />
        {capital(LABELS[type])}
      </h1>
      <p class="title" dir="auto">
        {titleOf(session)}
      </p>
      <p class="where">
        {whereOf(session)} · {session.wait ? <Countdown wait={session.wait} /> : <Elapsed since={session.since} />}
        <Remarks session={session} />
      </p>
      <p class="message" dir="auto">
        {session.message}
      </p>
    </>
  );
}

function NoSession({ live: { sessions, cutOffAt } }: { live: Live }): JSX.Element {
  if (cutOffAt === null) {
    return (
      <>
        <h1>
          <Clock />
        </h1>
        <p class="title">{sessions ? "Nothing needs you" : "Connecting…"}</p>
      </>
    );
  }
  return (
    <>
      <h1>
        <Icon name="cutOff" />
        Cut off
      </h1>
      <p class="title">No word from the gateway since {moment(cutOffAt)}</p>
      <p class="message">An agent may need you.</p>
    </>
  );
}

function othersText(others: Session[]): string {
  const types = others.map(typeOf);
  const parts = [...new Set(types)].map((type) => {
    const count = types.filter((other) => other === type).length;
    return `${count}\u00a0${type === "needs_attention" && count > 1 ? "need you" : LABELS[type]}`;
  });
  return parts.length > 0 ? `Also ${parts.join(", ")}` : "";
}

/**
 * Shows the most urgent session, large enough to read across a room. While the gateway is out of reach it shows no
 * status colour, which might be out of date.
 */
export function Glance({ live, notice }: { live: Live; notice: string | null }): JSX.Element {
  useEffect(keepAwake, []);
  useEffect(leaveOnEscape, []);
  const [mayAcknowledge, mayAnswer] = [useRight("acknowledge"), useRight("answer")];
  const { sessions, cutOffAt, quiet, deliveryFailing, mutedUntil } = live;
  const current = cutOffAt === null ? (sessions ?? []) : [];
  const [first, ...others] = current.filter((session) => session.rank < RANK_SETTLED || asksToBeSeen(session));
  const look = cutOffAt !== null ? " lost" : first && !quiet ? " lit" : "";
  return (
    <main class={`glance${look}${quiet ? " quiet" : ""}`} data-type={first && typeOf(first)}>
      <div class="bar">
        <span>{mutedUntil ? `All alerts are muted until ${moment(mutedUntil)}.` : notice}</span>
        {document.fullscreenEnabled && (
          <Action label="Full screen" act={toggleFullScreen}>
            <Icon name="glance" />
          </Action>
        )}
        <a class="button" href="#/" aria-label="Back to the board">
          <Icon name="failed" />
        </a>
      </div>
      {deliveryFailing && cutOffAt === null && (
        <p class="warning" role="alert">
          Alerts are not arriving
        </p>
      )}
      <Fitted key={first?.episode}>{first ? <Foremost session={first} /> : <NoSession live={live} />}</Fitted>
      <div class="bar foot">
        <span>{othersText(others)}</span>
        {mayAnswer && first?.ask && (
          <a class="button" href={linkTo("session", { key: first.key })}>
            Open
          </a>
        )}
        {mayAcknowledge && first && asksToBeSeen(first) && (
          <GuardedAction subject={subjectOf(first)} act={async () => acknowledge(first)}>
            Acknowledge
          </GuardedAction>
        )}
      </div>
    </main>
  );
}
