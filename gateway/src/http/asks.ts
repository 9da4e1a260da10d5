import { answerSchema, askNewsSchema } from "@agentbeacon/contract";
import { type App, allow, readBody, type Services } from "./request.ts";

/** A work machine offers asks. Only a token with the right to answer reads one, or answers it. */
export function addAsks(app: App, services: Services): void {
  const { asks } = services.engine;
  const answerer = allow(services, "answer");
  app.post("/api/v1/asks", allow(services, "report"), async (c) =>
    c.json(await asks.hear(c.var.caller.name, await readBody(c, askNewsSchema))),
  );
  app.get("/api/v1/asks/:id", answerer, (c) =>
    c.json({ ask: asks.read(c.req.param("id")) }, 200, { "cache-control": "no-store" }),
  );
  app.post("/api/v1/asks/:id/answer", answerer, async (c) =>
    c.json({ ask: await asks.answer(c.req.param("id"), await readBody(c, answerSchema), c.var.caller.name) }),
  );
}
