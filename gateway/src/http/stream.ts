import type { StreamEvents } from "@agentbeacon/contract";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { SendOnLink } from "../engine/machine-links.ts";
import { PacedWriter, PIECE_BYTES } from "../paced-writer.ts";
import { boardJson, sharedJson } from "./board-json.ts";
import type { AppEnv, Services } from "./request.ts";

type Send = SendOnLink & (<Name extends keyof StreamEvents>(name: Name, event: StreamEvents[Name]) => void);

/** A reader that falls this far behind the board is cut off, and catches up when it connects again. */
const BACKLOG_BYTES = 4 * 1024 * 1024;

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** The events that one reader has yet to be sent. Their JSON is shared with every other reader's. */
class Backlog {
  bytes = 0;
  readonly #names: string[] = [];
  readonly #data: string[] = [];

  push(name: string, event: object): void {
    const json = sharedJson(event);
    this.#names.push(name);
    this.#data.push(json);
    this.bytes += json.length;
  }

  take(): string | undefined {
    let piece = "";
    let count = 0;
    for (const json of this.#data) {
      piece += `event: ${this.#names[count++]}\ndata: ${json}\n\n`;
      this.bytes -= json.length;
      if (piece.length >= PIECE_BYTES) break;
    }
    this.#names.splice(0, count);
    this.#data.splice(0, count);
    return piece || undefined;
  }
}

/**
 * Server-sent events: first `opening`, a piece at each call, and then what `follow` sends. The 30 s `gateway` event also
 * keeps a tunnel from closing an idle stream.
 */
function stream(
  c: Context<AppEnv>,
  { engine, access, stopping }: Services,
  opening: () => string | undefined,
  follow: (send: Send) => (() => void)[],
): Response {
  const { incoming, outgoing } = c.env;
  if (incoming.method === "HEAD") return c.body(null, 200, HEADERS);
  const end = (): void => void outgoing.destroy();
  const backlog = new Backlog();
  let hasOpened = false;
  const writer = new PacedWriter(outgoing, () => {
    const piece = opening();
    hasOpened = piece === undefined;
    return piece ?? backlog.take();
  });
  const send = (name: string, event: object): void => {
    if (backlog.bytes > BACKLOG_BYTES) end();
    else backlog.push(name, event);
    // News goes out of turn, but it cannot pass the opening.
    if (hasOpened) writer.wake();
  };

  outgoing.writeHead(200, HEADERS);
  const stops = [
    ...follow(send),
    engine.on("pulse", (pulse) => send("gateway", pulse)),
    access.on("changed", () => access.isValid(c.var.caller) || end()),
    () => stopping.removeEventListener("abort", end),
  ];
  send("gateway", engine.pulse());
  writer.wake();
  stopping.addEventListener("abort", end);
  outgoing.on("close", () => {
    for (const stop of stops) stop();
  });
  return RESPONSE_ALREADY_SENT;
}

export function streamBoard(c: Context<AppEnv>, services: Services): Response {
  const { engine } = services;
  return stream(c, services, boardJson(engine.sessions(), "retry: 1000\n\nevent: board\ndata: ", "\n\n"), (send) => {
    send("summary", engine.summary());
    return [
      engine.on("session", (session) => send("session", session)),
      engine.on("left", (left) => send("left", left)),
      engine.on("summary", (summary) => send("summary", summary)),
    ];
  });
}

/** What is meant for one courier, and nothing of the board: a courier that listens all day must cost next to nothing. */
export function streamLink(c: Context<AppEnv>, services: Services, name: string): Response {
  const { name: machine, rights } = c.var.caller;
  const desktop = c.req.query("desktop") === "1";
  const open = (send: Send): (() => void)[] => [services.engine.links.open({ machine, name, rights, desktop, send })];
  return stream(c, services, () => undefined, open);
}
