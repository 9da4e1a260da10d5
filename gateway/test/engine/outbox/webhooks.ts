import { createWorld } from "../../../../test/support/world.ts";

export const up = () => ({ outcome: "delivered" });
export const down = () => ({ outcome: "retry", why: "it answered HTTP 503" });
export const refusing = () => ({ outcome: "refused", why: "it answered HTTP 404" });
export const limiting = () => ({ outcome: "retry", cause: "limit", why: "it answered HTTP 429" });

/** Takes one message in this time. */
export function oneEvery(world, ms, more = {}) {
  let freeAt = 0;
  return () => {
    if (world.now() < freeAt) return { ...limiting(), ...more };
    freeAt = world.now() + ms;
    return up();
  };
}

export function worldWith(webhook, settings = {}) {
  return Object.assign(createWorld({ REMIND_AFTER: 0, STALE_AFTER: 0, HOLD: 0, DESK_WINDOW: 0, ...settings }), {
    webhook,
  });
}

export const phoneWith = (webhook, settings = {}) => worldWith(webhook, { WEBHOOK_FORMAT: "ntfy", ...settings });

export const fates = (world, query = {}) => world.history({ type: "alert", ...query }).map(({ action }) => action);
export const texts = (world) => world.alerts.map(({ text }) => text);
export const isFailing = (world) => world.engine.summary().deliveryFailing;
export const ask = (world, message, sessionId = message) =>
  world.report({ status: "needs_attention", agent: "codex", sessionId, message });

export async function finish(world, count, fields = {}) {
  for (let n = 0; n < count; n++) await world.report({ status: "completed", sessionId: `job${n}`, ...fields });
}
