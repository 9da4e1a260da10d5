import { createHmac, randomUUID } from "node:crypto";
import type { TimeSource } from "../../clock.ts";
import { type OutgoingRequest, send } from "../../outgoing-request.ts";
import type { Attempt, Destination, Phone } from "../provider.ts";
import { judge } from "./judge.ts";
import type { Links } from "./links.ts";
import { ntfyPublication, ntfyWithdrawal } from "./ntfy.ts";
import type { WebhookSettings } from "./settings.ts";

/** The Standard Webhooks scheme. The timestamp is the attempt's, since receivers refuse an old one. */
function signedHeaders(
  { secret, authorization }: WebhookSettings,
  id: string,
  body: string,
  wall: number,
): Record<string, string> {
  const timestamp = String(Math.floor(wall / 1000));
  const key = secret && Buffer.from(secret.slice("whsec_".length), "base64");
  const signature = key && createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    ...(signature && { "webhook-signature": `v1,${signature}` }),
    ...(authorization && { authorization }),
  };
}

/** `settings.url` is read at each attempt, so that `agentbeacon phone` can change it. */
export function webhookDestination(settings: WebhookSettings, links: Links, time: TimeSource): Destination {
  async function attempt(id: string, request: OutgoingRequest, signal: AbortSignal): Promise<Attempt> {
    const headers = signedHeaders(settings, id, request.body ?? "", time.wall());
    return judge(await send({ ...request, headers }, time, signal), settings, time.wall());
  }
  const phone: Phone = {
    summarise: (summary, signal) =>
      attempt(randomUUID(), ntfyPublication({ ...summary, link: links.board }, settings.url), signal),
    withdraw: (alertId, signal) => attempt(randomUUID(), ntfyWithdrawal(alertId, settings.url), signal),
  };
  return {
    name: "webhook",
    deliver(bare, signal) {
      const { format, url } = settings;
      const alert = { ...bare, ...links.of(bare) };
      const request: OutgoingRequest =
        format === "ntfy" ? ntfyPublication(alert, url) : { url, method: "POST", body: JSON.stringify(alert) };
      return attempt(alert.id, request, signal);
    },
    ...(settings.format === "ntfy" && { phone }),
  };
}
