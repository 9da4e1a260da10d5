import { muteRequestSchema, unmuteRequestSchema } from "@agentbeacon/contract";
import { type App, allow, readBody, type Services } from "./request.ts";

/** A viewer, such as a display on a desk, may see the mutes but make none. */
export function addMutes(app: App, services: Services): void {
  const { engine } = services;
  const machine = allow(services, "manage");
  app.get("/api/v1/mutes", allow(services, "view"), (c) => c.json(engine.mutes()));
  app.post("/api/v1/mute", machine, async (c) => c.json(await engine.mute(await readBody(c, muteRequestSchema))));
  app.post("/api/v1/unmute", machine, async (c) => c.json(await engine.unmute(await readBody(c, unmuteRequestSchema))));
}
