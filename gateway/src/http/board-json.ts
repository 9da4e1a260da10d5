import type { Session } from "@agentbeacon/contract";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { PacedWriter, PIECE_BYTES } from "../paced-writer.ts";
import type { AppEnv, Services } from "./request.ts";

const HEADERS = { "content-type": "application/json" };

const serialised = new WeakMap<object, string>();

/** The JSON of a session or an event, made once for all readers. The engine replaces these, and never changes one. */
export function sharedJson(value: object): string {
  const json = serialised.get(value) ?? JSON.stringify(value);
  serialised.set(value, json);
  return json;
}

/**
 * Returns a function that gives `{ sessions }` as JSON between two texts, a piece at each call. A full board is
 * megabytes, too much to hold for each reader.
 */
export function boardJson(sessions: readonly Session[], before = "", after = ""): () => string | undefined {
  let sent = 0;
  let isOver = false;
  // Not a generator: that would keep its last piece until the reader's next turn, long enough to make it old garbage.
  return () => {
    if (isOver) return undefined;
    const parts: string[] = [];
    const opening = sent === 0 ? `${before}{"sessions":[` : ",";
    for (let size = 0; size < PIECE_BYTES && sent < sessions.length; ) {
      const json = sharedJson(sessions[sent++] as Session);
      parts.push(json);
      size += json.length;
    }
    isOver = sent === sessions.length;
    return opening + parts.join() + (isOver ? `]}${after}` : "");
  };
}

/** Answers with the board as it is now. */
export function sendBoard(c: Context<AppEnv>, { engine }: Pick<Services, "engine">): Response {
  const { incoming, outgoing } = c.env;
  if (incoming.method === "HEAD") return c.body(null, 200, HEADERS);
  const nextPiece = boardJson(engine.sessions());
  outgoing.writeHead(200, HEADERS);
  new PacedWriter(outgoing, () => nextPiece() ?? void outgoing.end()).wake();
  return RESPONSE_ALREADY_SENT;
}
