import { type Session, type StreamEvents, TIMING } from "@agentbeacon/contract";
import { useEffect, useState } from "preact/hooks";
import { asAcknowledged, useAcknowledgements } from "./acknowledging.ts";
import { now, setGatewayTime } from "./time.ts";

/**
 * The gateway sends an event every 30 s. A stream that is quiet for longer is dead, even if the browser reports it as
 * open.
 */
const SILENT_AFTER_MS = TIMING.heartbeatMs * 1.5;
const CONNECT_WITHIN_MS = 10_000;
/** The pauses before each new attempt to connect. A first failure is usually brief, and is not shown. */
const RETRY_MS = [250, 1000, 2000, 4000];
/** A burst of changes is drawn once. */
const GATHER_MS = 40;

export interface Live {
  /** Most urgent first. Null until the board has come. */
  sessions: Session[] | null;
  deliveryFailing: boolean;
  /** Set while all alerts are muted. */
  mutedUntil?: string;
  quiet: boolean;
  /** While the page is cut off from the gateway, when it last heard from it. Otherwise null. */
  cutOffAt: number | null;
}

const UNKNOWN: Live = { sessions: null, deliveryFailing: false, quiet: false, cutOffAt: null };

/** Follows the board until the returned function is called. Every connection begins with the whole board. */
function follow(show: (live: Live) => void, onRefused: () => void): () => void {
  const live = { ...UNKNOWN };
  let board: Map<string, Session> | null = null;
  let source: EventSource;
  let failures = 0;
  let heardAt = now();
  let timer: number | undefined;
  let drawing: number | undefined;

  function after(ms: number, callback: () => void): void {
    clearTimeout(timer);
    timer = window.setTimeout(callback, ms);
  }

  function draw(): void {
    drawing ??= window.setTimeout(() => {
      drawing = undefined;
      show({ ...live, sessions: board && [...board.values()] });
    }, GATHER_MS);
  }

  function on<Name extends keyof StreamEvents>(name: Name, take: (event: StreamEvents[Name]) => unknown): void {
    source.addEventListener(name, ({ data }) => {
      take(JSON.parse(data));
      failures = 0;
      heardAt = now();
      live.cutOffAt = null;
      after(SILENT_AFTER_MS, lose);
      draw();
    });
  }

  function lose(): void {
    if (source.readyState === EventSource.CLOSED) onRefused();
    source.close();
    if (failures > 0 || now() - heardAt >= SILENT_AFTER_MS) live.cutOffAt = heardAt;
    after(RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)] as number, connect);
    draw();
  }

  function connect(): void {
    source = new EventSource("api/v1/stream");
    source.onerror = lose;
    after(CONNECT_WITHIN_MS, lose);
    on("board", ({ sessions }) => {
      board = new Map(sessions.map((session) => [session.key, session]));
    });
    on("session", (session) => board?.set(session.key, session));
    on("left", ({ key }) => board?.delete(key));
    on("summary", ({ deliveryFailing, mutedUntil }) => Object.assign(live, { deliveryFailing, mutedUntil }));
    on("gateway", ({ time, quiet }) => {
      setGatewayTime(time);
      live.quiet = quiet;
    });
  }

  /** The stream may have died unnoticed: the network has changed, or a phone has stopped the hidden page's timers. */
  function wake(): void {
    if (document.hidden) return;
    source.close();
    if (now() - heardAt >= SILENT_AFTER_MS) live.cutOffAt = heardAt;
    connect();
    draw();
  }

  connect();
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  addEventListener("offline", wake);
  return () => {
    source.close();
    clearTimeout(timer);
    clearTimeout(drawing);
    document.removeEventListener("visibilitychange", wake);
    removeEventListener("online", wake);
    removeEventListener("offline", wake);
  };
}

/** `onRefused` is called when something answers, but not with a stream: the login may have been revoked. */
export function useLive(onRefused: () => void): Live {
  const [live, setLive] = useState(UNKNOWN);
  useEffect(() => follow(setLive, onRefused), []);
  const acknowledgements = useAcknowledgements();
  return { ...live, sessions: live.sessions && asAcknowledged(live.sessions, acknowledgements) };
}
