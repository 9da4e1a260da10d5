import { createHmac } from "node:crypto";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { type Alert, codeOf, messageOf, type ProviderHealth } from "@agentbeacon/contract";
import type { TimeSource } from "../../clock.ts";
import { scrub } from "../../log.ts";
import { SettingsReader } from "../../settings-reader.ts";
import { type Attempt, type Destination, type Provider, type ProviderParts, passiveProvider } from "../provider.ts";
import { FORMATS } from "./formats.ts";
import { readWebhookSettings, type WebhookSettings } from "./settings.ts";

const ATTEMPT_MS = 8000;

const NO_WEBHOOK: ProviderHealth = {
  name: "webhook",
  state: "off",
  detail: "No alert reaches a phone.",
  remedy: "Set AGENTBEACON_WEBHOOK_URL on the gateway.",
};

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
    "user-agent": "AgentBeacon",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    ...(signature && { "webhook-signature": `v1,${signature}` }),
    ...(authorization && { authorization }),
  };
}

function judge({ statusCode = 0, headers }: IncomingMessage, wall: number): Attempt {
  if (statusCode >= 200 && statusCode < 300) return { outcome: "delivered" };
  const why = `it answered HTTP ${statusCode}`;
  if (statusCode !== 429 && statusCode < 500) return { outcome: "refused", why };
  const retryAfter = headers["retry-after"] ?? "";
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - wall;
  return { outcome: "retry", why, ...(ms > 0 && { retryAfterMs: ms }) };
}

export function webhookDestination(settings: WebhookSettings, time: TimeSource): Destination {
  async function deliver(alert: Alert, stopping: AbortSignal): Promise<Attempt> {
    const { url, body } = FORMATS[settings.format](alert, settings.url);
    const request = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
    return new Promise((resolve) => {
      const call = request(url, {
        method: "POST",
        headers: signedHeaders(settings, alert.id, body, time.wall()),
        signal: stopping,
      });
      const cancel = time.after(ATTEMPT_MS, () => call.destroy(new Error(`no answer within ${ATTEMPT_MS / 1000} s`)));
      call.on("close", cancel);
      call.on("error", (error) =>
        resolve({ outcome: "retry", why: `it could not be reached (${codeOf(error) ?? scrub(messageOf(error))})` }),
      );
      call.on("response", (response) => resolve(judge(response.resume(), time.wall())));
      call.end(body);
    });
  }
  return {
    name: "webhook",
    deliver,
    remedy: `Check that ${settings.url.host} is up, and the AGENTBEACON_WEBHOOK_ settings. Redirects are not followed.`,
  };
}

/** Sends alerts to the webhook, through the engine's outbox. */
export function webhookProvider({ env, time, addDestination }: ProviderParts): Provider {
  const settings = readWebhookSettings(new SettingsReader(env));
  if (!settings) return passiveProvider(() => NO_WEBHOOK);
  const outbox = addDestination(webhookDestination(settings, time));
  return passiveProvider(() => outbox.health());
}
