import { lanesQuerySchema, parseInput, type SessionRecord, UserError, waitingQuerySchema } from "@agentbeacon/contract";
import { type App, allow, type Services } from "../http/request.ts";
import { readNames } from "../store/history-index.ts";
import { openSpanOf, readLanes } from "../store/spans.ts";
import { readWaiting } from "../store/waited.ts";

/**
 * The routes for the dashboard's views of history: names to filter by, one session, the lanes, and time spent waiting.
 */
export function addViews(app: App, services: Services): void {
  const { engine, database, settings } = services;
  const reader = allow(services, "history");

  app.get("/api/v1/history/names", reader, (c) => c.json(readNames(database)));

  app.get("/api/v1/history/session", reader, (c) => {
    const key = c.req.query("key") ?? "";
    const record = engine.findSession(key);
    if (!record) throw new UserError(`key: history holds no session "${key}".`, "unknown_session");
    return c.json<SessionRecord>(record);
  });

  app.get("/api/v1/history/lanes", reader, (c) =>
    c.json(readLanes(database, parseInput(lanesQuerySchema, c.req.query()), engine.liveFacts(), engine.clock.now())),
  );

  app.get("/api/v1/history/waiting", reader, (c) => {
    const { days } = parseInput(waitingQuerySchema, c.req.query());
    const open = engine.liveFacts().flatMap((facts) => {
      const span = openSpanOf(facts);
      return span?.asks ? { project: facts.project, began: span.began } : [];
    });
    const now = engine.clock.now();
    return c.json(readWaiting(database, days, open, { now, keptFrom: now - settings.keepHistory }));
  });
}
