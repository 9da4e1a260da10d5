import {
  ackCommandSchema,
  ackRequestSchema,
  batchSchema,
  ERROR_STATUS,
  type ErrorCode,
  historyQuerySchema,
  type MintAnswer,
  mintRequestSchema,
  parseInput,
  reportSchema,
  resolutionSchema,
  UserError,
  type WhoAmI,
} from "@agentbeacon/contract";
import { type Context, Hono } from "hono";
import { THROTTLE_WINDOW_MS } from "../auth/throttle.ts";
import { addDashboard } from "../dashboard/index.ts";
import { storageFault } from "../store/database.ts";
import { readHistoryInSlices } from "../store/history.ts";
import { VERSION } from "../version.ts";
import { addAsks } from "./asks.ts";
import { sendBoard } from "./board-json.ts";
import { addButtons } from "./buttons.ts";
import { addMutes } from "./mutes.ts";
import { checkOrigin } from "./origin.ts";
import { addPackage } from "./package.ts";
import { type App, type AppEnv, allow, readBody, readJson, type Services } from "./request.ts";
import { streamBoard, streamLink } from "./stream.ts";

const ERROR_HEADERS: Partial<Record<ErrorCode, Record<string, string>>> = {
  unauthorized: { "www-authenticate": "Bearer" },
  too_many_attempts: { "retry-after": String(THROTTLE_WINDOW_MS / 1000) },
  method_not_allowed: { allow: "POST" },
};

function refuse(c: Context, { code, message }: UserError): Response {
  return c.json({ error: { code, message } }, ERROR_STATUS[code], ERROR_HEADERS[code]);
}

function addReporting(app: App, services: Services): void {
  const { engine } = services;
  const reporter = allow(services, "report");
  app.post("/events", reporter, async (c) =>
    c.json(await engine.report(c.var.caller.name, await readBody(c, reportSchema))),
  );
  app.post("/api/v1/observations", reporter, async (c) =>
    c.json(await engine.observe(c.var.caller.name, await readBody(c, batchSchema))),
  );
  app.post("/api/v1/waits/:handle/resolve", async (c) =>
    c.json(await engine.resolve(c.req.param("handle"), await readBody(c, resolutionSchema))),
  );

  app.post("/mcp", reporter, async (c) => {
    const body = await readJson(c);
    // Loaded on first use: the MCP SDK is the gateway's largest dependency, and agents that report by hooks never need
    // it.
    const { answerMcp } = await import("./mcp.ts");
    return answerMcp(c, body, services);
  });
  app.all("/mcp", reporter, () => {
    throw new UserError("this endpoint is stateless, and takes only POST.", "method_not_allowed");
  });
}

function addBoard(app: App, services: Services): void {
  const { engine, database } = services;
  const [viewer, acknowledger] = [allow(services, "view"), allow(services, "acknowledge")];
  app.get("/api/v1/sessions", viewer, (c) => sendBoard(c, services));
  app.get(
    "/api/v1/stream",
    (c, next) => (c.req.query("link") ? allow(services, "report") : viewer)(c, next),
    (c) => {
      const link = c.req.query("link");
      return link ? streamLink(c, services, link) : streamBoard(c, services);
    },
  );
  app.get("/api/v1/events", allow(services, "history"), async (c) =>
    c.json(await readHistoryInSlices(database, parseInput(historyQuerySchema, c.req.query()))),
  );

  app.post("/api/v1/sessions/:key/ack", acknowledger, async (c) => {
    const { episode } = await readBody(c, ackRequestSchema);
    // A key is already percent-encoded, so some callers put it in the path as it is and others encode it again. Take it
    // as sent if that names a live session, and otherwise decoded.
    const asSent = c.env.incoming.url?.split("/")[4] ?? "";
    const key = asSent.includes(":") && engine.isLive(asSent) ? asSent : c.req.param("key");
    const [session] = await engine.acknowledge({ key, episode });
    return c.json({ session });
  });
  app.post("/api/v1/ack", acknowledger, async (c) =>
    c.json({ sessions: await engine.acknowledge(await readBody(c, ackCommandSchema)) }),
  );
  app.post("/api/v1/alerts/:id/retry", allow(services, "history", "acknowledge"), async (c) => {
    await engine.retryAlert(c.req.param("id"));
    return c.json({ queued: true });
  });
}

function addAdministration(app: App, services: Services): void {
  const { engine, access } = services;
  app.get("/api/v1/whoami", allow(services), (c) => {
    const { name, kind, rights } = c.var.caller;
    const history = rights.includes("history");
    const time = new Date(engine.clock.wall()).toISOString();
    return c.json<WhoAmI>({ name, kind, history, rights: [...rights], version: VERSION, time, mqtt: services.mqtt() });
  });
  app.get("/api/v1/health", allow(services, "history"), (c) => c.json(services.health()));
  app.post("/api/v1/test-alert", allow(services, "manage"), async (c) =>
    c.json(await engine.sendTestAlert(c.var.caller.name, services.stopping)),
  );
  app.post("/api/v1/tokens", allow(services, "manage"), async (c) => {
    const { name, history = false } = await readBody(c, mintRequestSchema);
    return c.json<MintAnswer>({ name, token: access.mint(c.var.caller.name, name, { history }) }, 201);
  });
}

export function createApp(services: Services): App {
  const { engine, database, guard, settings, log } = services;
  const app = new Hono<AppEnv>();
  app.get("/healthz", (c) => {
    const detail = guard.check()?.message;
    return engine.storageFault ? c.json({ ok: false, detail }, 503) : c.json({ ok: true });
  });
  // Before the check of Origin, which a button is exempt from.
  addButtons(app, services);
  app.use((c, next) => {
    checkOrigin(c.env.incoming.headers, settings);
    return next();
  });
  addReporting(app, services);
  addBoard(app, services);
  addAsks(app, services);
  addMutes(app, services);
  addAdministration(app, services);
  addPackage(app, services);
  addDashboard(app, services);

  app.notFound((c) => refuse(c, new UserError(`there is no route ${c.req.method} ${c.req.path}.`, "not_found")));
  app.onError((err, c) => {
    const known = err instanceof UserError ? err : (guard.check() ?? storageFault(err, database.path));
    if (known !== err) log.error({ err, path: c.req.path }, "a request failed");
    return refuse(c, known ?? new UserError("the gateway met a bug. Its log has the details.", "internal"));
  });
  return app;
}
