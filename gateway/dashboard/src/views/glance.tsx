import { LABELS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Live } from "../live.ts";
import { Icon } from "../parts/icon.tsx";
import { Action } from "../parts/notices.tsx";
import { acknowledge, Countdown, Elapsed, whereOf } from "../parts/session-row.tsx";
import { clockTime, moment, useNow } from "../time.ts";
import { asksToBeSeen, titleOf, typeOf } from "../wording.ts";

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
      <p class="message" dir="auto">
        {session.message}
      </p>
      <p class="where">
        {whereOf(session)} · {session.wait ? <Countdown wait={session.wait} /> : <Elapsed since={session.since} />}
      </p>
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
  const { sessions, cutOffAt, quiet, deliveryFailing } = live;
  const current = cutOffAt === null ? (sessions ?? []) : [];
  const [first, ...others] = current.filter((session) => session.rank < RANK_SETTLED || asksToBeSeen(session));
  return (
    <main class={first && !quiet ? "glance lit" : quiet ? "glance quiet" : "glance"} data-type={first && typeOf(first)}>
      <div class="bar">
        <span>{deliveryFailing && cutOffAt === null ? "Alerts are not arriving." : notice}</span>
        {document.fullscreenEnabled && (
          <Action label="Full screen" act={toggleFullScreen}>
            <Icon name="glance" />
          </Action>
        )}
        <a class="button" href="#/" aria-label="Back to the board">
          <Icon name="failed" />
        </a>
      </div>
      <div class="middle">
        {first ? (
          <Foremost session={first} />
        ) : (
          <>
            <h1>{cutOffAt !== null ? "Cut off" : <Clock />}</h1>
            <p class="title">
              {cutOffAt !== null
                ? `No word from the gateway since ${moment(cutOffAt)}`
                : sessions
                  ? "Nothing needs you"
                  : "Connecting…"}
            </p>
          </>
        )}
      </div>
      <div class="bar foot">
        <span>{othersText(others)}</span>
        {first && asksToBeSeen(first) && <Action act={() => acknowledge(first)}>Acknowledge</Action>}
      </div>
    </main>
  );
}
