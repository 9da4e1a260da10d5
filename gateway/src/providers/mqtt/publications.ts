import {
  cutToFit,
  LIMITS,
  type Session,
  sessionTopic,
  TOPICS,
  utf8Bytes,
  withoutWhereabouts,
} from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import type { Feed } from "../provider.ts";

export interface Publication {
  topic: string;
  /** Empty clears a retained topic. */
  payload: string;
  retain: boolean;
  /** An alert's type, machine and agent. A queue that is full drops alerts of the source that fills it. */
  source?: string;
}

const jsonBytes = (text: string): number => utf8Bytes(JSON.stringify(text)) - 2;

/**
 * Limits in bytes for the title and for the lesser texts, tried in turn until the message has enough room. The title
 * gives way last, since a display leads with it, and 60 bytes are only 20 Chinese characters.
 */
const TEXT_LIMITS = [
  { titleBytes: 120, bytes: 120 },
  { titleBytes: 120, bytes: 60 },
  { titleBytes: 120, bytes: 40 },
  { titleBytes: 60, bytes: 40 },
  { titleBytes: 30, bytes: 30 },
  { titleBytes: 12, bytes: 12 },
];
const MESSAGE_MIN_BYTES = 200;

/**
 * Cuts a message to `room` bytes. One that asks a question loses its middle and not its end, because the question comes
 * last.
 */
function fitMessage(message: string, reason: Session["reason"], room: number): string {
  // An agent's own report gives no reason, so its question is known by its last mark.
  const asks = reason === "question" || (reason !== "permission" && /(?:[?？]|か。)[\s\p{P}]*$/u.test(message));
  if (!asks || jsonBytes(message) <= room) return cutToFit(message, room, jsonBytes);
  const letters = [...message];
  while (letters.length > 0 && jsonBytes(letters.join("")) > room / 2) letters.splice(0, 8);
  const end = `\n${letters.join("")}`;
  return cutToFit(message, room - jsonBytes(end), jsonBytes) + end;
}

/** The session as JSON, with its message as plain text, and its texts cut to fit a display's buffer. */
function sessionPayload(given: Session): string {
  const session = {
    ...withoutWhereabouts(given),
    message: given.message && withoutMarkdown(given.message, given.reason),
  };
  const whole = JSON.stringify(session);
  if (Buffer.byteLength(whole) <= LIMITS.sessionPayloadBytes) return whole;

  let fitted = session;
  let room = 0;
  for (const { titleBytes, bytes } of TEXT_LIMITS) {
    const cut = (text: string): string => cutToFit(text, bytes, jsonBytes);
    const { agent, sessionId, project, branch, task, title, wait } = session;
    fitted = {
      ...session,
      agent: cut(agent),
      sessionId: cut(sessionId),
      project: project && cut(project),
      branch: branch && cut(branch),
      task: task && cut(task),
      title: title && cutToFit(title, titleBytes, jsonBytes),
      wait: wait && { ...wait, id: cut(wait.id), next: cut(wait.next) },
      message: session.message && "",
    };
    room = LIMITS.sessionPayloadBytes - Buffer.byteLength(JSON.stringify(fitted));
    if (room >= Math.min(MESSAGE_MIN_BYTES, jsonBytes(session.message ?? ""))) break;
  }
  return JSON.stringify({ ...fitted, message: session.message && fitMessage(session.message, session.reason, room) });
}

function retained(topic: string, payload: string): Publication {
  return { topic, payload, retain: true };
}

/** Every retained topic as it should be now. The `gateway` message comes last. */
export function currentPublications(feed: Feed): Publication[] {
  return [
    ...feed.sessions().map((session) => retained(sessionTopic(session.key), sessionPayload(session))),
    retained(TOPICS.summary, JSON.stringify(feed.summary())),
    retained(TOPICS.gateway, JSON.stringify(feed.pulse())),
  ];
}

/** What subscribers are left with when the gateway is gone. */
export function offlinePublication(feed: Feed): Publication {
  return retained(TOPICS.gateway, JSON.stringify({ ...feed.pulse(), online: false }));
}

/** Calls `publish` for every change from now on. Returns the function that stops it. */
export function followPublications(feed: Feed, publish: (publication: Publication) => void): () => void {
  const stops = [
    feed.on("session", (session) => publish(retained(sessionTopic(session.key), sessionPayload(session)))),
    feed.on("left", ({ key }) => publish(retained(sessionTopic(key), ""))),
    feed.on("summary", (summary) => publish(retained(TOPICS.summary, JSON.stringify(summary)))),
    feed.on("pulse", (pulse) => publish(retained(TOPICS.gateway, JSON.stringify(pulse)))),
    feed.on("alert", (alert) => {
      const source = `${alert.type} ${alert.session.machine} ${alert.session.agent}`;
      publish({ topic: TOPICS.alerts, payload: JSON.stringify(alert), retain: false, source });
    }),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
