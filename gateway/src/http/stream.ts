import type { StreamEvents } from "@agentbeacon/contract";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { AppEnv, Services } from "./request.ts";

/** A reader that falls this far behind the board is cut off, and catches up when it connects again. */
const BACKLOG_BYTES = 4 * 1024 * 1024;

/** The board as server-sent events. The 30 s `gateway` event also keeps a tunnel from closing an idle stream. */
export function streamBoard(c: Context<AppEnv>, { engine, access, stopping }: Services): Response {
  const { outgoing } = c.env;
  let allowance = Number.POSITIVE_INFINITY;
  function send<Name extends keyof StreamEvents>(name: Name, event: StreamEvents[Name]): void {
    if (outgoing.writableLength > allowance) outgoing.destroy();
    else outgoing.write(`event: ${name}\ndata: ${JSON.stringify(event)}\n\n`);
  }

  outgoing.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  });
  outgoing.write("retry: 1000\n\n");
  send("board", { sessions: engine.sessions() });
  send("summary", engine.summary());
  send("gateway", engine.pulse());
  allowance = outgoing.writableLength + BACKLOG_BYTES;

  const end = (): void => void outgoing.destroy();
  const stops = [
    engine.on("session", (session) => send("session", session)),
    engine.on("left", (left) => send("left", left)),
    engine.on("summary", (summary) => send("summary", summary)),
    engine.on("pulse", (pulse) => send("gateway", pulse)),
    access.on("changed", () => access.isValid(c.var.caller) || end()),
    () => stopping.removeEventListener("abort", end),
  ];
  stopping.addEventListener("abort", end);
  outgoing.on("close", () => {
    for (const stop of stops) stop();
  });
  return RESPONSE_ALREADY_SENT;
}
