import {
  keysQuerySchema,
  lanesQuerySchema,
  parseInput,
  type SessionRecord,
  UserError,
  waitingQuerySchema,
} from "@agentbeacon/contract";
import { stateOfMatter } from "#rules";
import { type App, allow, type Services } from "../http/request.ts";
import { readNames } from "../store/history-index.ts";
import { readLanes } from "../store/lanes.ts";
import { loadUnsentAlerts } from "../store/outbox.ts";
import { findKeys } from "../store/session-names.ts";
import { loadSession } from "../store/sessions.ts";
import { openSpanOf } from "../store/spans.ts";
import { readWaiting } from "../store/waited.ts";

/**
 * The routes for the dashboard's views of history: names to filter by, sessions, the lanes, and time spent waiting.
 */
export function addViews(app: App, services: Services): void {
  const { engine, database, settings } = services;
  const reader = allow(services, "history");

  app.get("/api/v1/history/names", reader, (c) => c.json(readNames(database)));

  app.get("/api/v1/history/session", reader, (c) => {
    const key = c.req.query("key") ?? "";
    const record = engine.findSession(key);
    if (!record) throw new UserError(`key: history holds no session "${key}".`, "unknown_session");
    const facts = loadSession(database, key, engine.clock.now());
    const unsent = loadUnsentAlerts(database, key).map((alert) => [alert.id, stateOfMatter(facts, alert)]);
    return c.json<SessionRecord>({ ...record, unsent: Object.fromEntries(unsent) });
  });

  app.get("/api/v1/history/keys", reader, (c) =>
    c.json(findKeys(database, parseInput(keysQuerySchema, c.req.query()))),
  );

  app.get("/api/v1/history/lanes", reader, async (c) => {
    const query = parseInput(lanesQuerySchema, c.req.query());
    return c.json(await readLanes(database, query, engine.liveFacts(), engine.clock.now()));
  });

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
