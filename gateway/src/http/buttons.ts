import { UserError } from "@agentbeacon/contract";
import type { Context } from "hono";
import { cors } from "hono/cors";
import type { Button } from "../auth/buttons.ts";
import type { App, AppEnv, Services } from "./request.ts";

const CONFIRMED_WITHIN_MS = 5000;

/**
 * The route that a notification's button calls. Any page may call it, as ntfy's web app does: it takes no cookie, and
 * its secret is all the proof there is.
 */
export function addButtons(app: App, { engine, buttons, throttle, settings }: Services): void {
  const path = "/api/v1/actions/:secret";
  function buttonIn(c: Context<AppEnv, typeof path>): Button {
    const button = buttons.buttonOf(c.req.param("secret"));
    if (!button) {
      if (throttle.fail(c.env.incoming.socket.remoteAddress))
        throw new UserError("too many wrong tokens from this address.", "too_many_attempts");
      throw new UserError("this button is not one of this gateway's.", "not_found");
    }
    if (button.action !== "acknowledge" && !settings.webhookAnswers)
      throw new UserError("answering from a notification is off: AGENTBEACON_WEBHOOK_ANSWERS.", "forbidden");
    return button;
  }

  app.use(path, cors({ allowMethods: ["POST"] }));
  app.post(path, async (c) => {
    const button = buttonIn(c);
    if (button.action === "acknowledge") {
      await engine.acknowledgeEpisode(button.episode);
      return c.json({ acknowledged: true });
    }
    await engine.asks.answer(button.ask, { decision: button.action }, "a notification's button");
    // A button cannot ask again later, so it waits a moment for the work machine.
    return c.json({ state: await engine.asks.confirmation(button.ask, CONFIRMED_WITHIN_MS) });
  });
  // For the page behind a chat message's link. It changes nothing, and tells only what a press would be told.
  app.post(`${path}/check`, async (c) => {
    const button = buttonIn(c);
    if (button.action === "acknowledge") await engine.checkEpisode(button.episode);
    else engine.asks.checkUnanswered(button.ask);
    return c.json({ usable: true });
  });
  app.all(path, () => {
    throw new UserError("a button takes only POST.", "method_not_allowed");
  });
}
