import { UserError } from "@agentbeacon/contract";
import { cors } from "hono/cors";
import type { App, Services } from "./request.ts";

/**
 * The route that a notification's button calls. Any page may call it, as ntfy's web app does: it takes no cookie, and
 * its secret is all the proof there is.
 */
export function addButtons(app: App, { engine, buttons, throttle }: Services): void {
  const path = "/api/v1/actions/:secret";
  app.use(path, cors({ allowMethods: ["POST"] }));
  app.post(path, async (c) => {
    const episode = buttons.episodeOf(c.req.param("secret"));
    if (episode === null) {
      if (throttle.fail(c.env.incoming.socket.remoteAddress))
        throw new UserError("too many wrong tokens from this address.", "too_many_attempts");
      throw new UserError("this button is not one of this gateway's.", "not_found");
    }
    await engine.acknowledgeEpisode(episode);
    return c.json({ acknowledged: true });
  });
  app.all(path, () => {
    throw new UserError("a button takes only POST.", "method_not_allowed");
  });
}
