import type { Outcome } from "../../outgoing-request.ts";
import type { Attempt } from "../provider.ts";
import type { WebhookSettings } from "./settings.ts";

/** The code in the body of ntfy's 429 when the day's messages are used up. */
const DAILY_QUOTA = /"code": ?42908\b/;

function remedyForError(error: string, host: string): string {
  if (/ENOTFOUND|EAI_AGAIN/.test(error))
    return `Check the spelling of ${host}, and the gateway's DNS and internet link.`;
  if (/CERT|SIGNATURE/.test(error))
    return `Check the certificate of ${host}, and the gateway's clock. NODE_EXTRA_CA_CERTS names an authority of your own.`;
  return `Check that ${host} is up, and that the gateway can reach it.`;
}

function remedyForRefusal(status: number, { url: { host }, format }: WebhookSettings): string {
  if (status < 400) return "Redirects are not followed. Give the final address, which may begin with https://.";
  if (status === 401 || status === 403)
    return `Check AGENTBEACON_WEBHOOK_AUTHORIZATION${format === "event" ? " and AGENTBEACON_WEBHOOK_SECRET" : ""}: ${host} did not let the gateway in.`;
  if (format === "ntfy") return `Check that ${host} is an ntfy server, and that the address ends in the topic.`;
  if (status === 404) return "Check the path in AGENTBEACON_WEBHOOK_URL. In n8n, publish the workflow.";
  return `Check AGENTBEACON_WEBHOOK_URL, and that ${host} expects the format in AGENTBEACON_WEBHOOK_FORMAT.`;
}

/** What a request's outcome means for the alert, and what would mend it. No text of the answer is repeated. */
export function judge(outcome: Outcome, settings: WebhookSettings, wall: number): Attempt {
  const { host } = settings.url;
  if ("error" in outcome) {
    const trouble = { why: `it could not be reached (${outcome.error})`, remedy: remedyForError(outcome.error, host) };
    // A receiver may hang on one alert, or drop the connection for it, and take the next.
    const mayBeTheAlert = outcome.timedOut || outcome.error === "ECONNRESET";
    return { outcome: "retry", ...trouble, ...(!mayBeTheAlert && { cause: "unreachable" }) };
  }
  const { status, headers, body } = outcome;
  if (status >= 200 && status < 300) return { outcome: "delivered" };
  const why = `it answered HTTP ${status}`;
  if (status !== 408 && status !== 429 && status < 500)
    return { outcome: "refused", why, remedy: remedyForRefusal(status, settings) };

  const retryAfter = headers["retry-after"] ?? "";
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - wall;
  const retry = { outcome: "retry", why, ...(ms > 0 && { retryAfterMs: ms }) } as const;
  if (status >= 500) return { ...retry, remedy: `The fault is at ${host}: see its log. Alerts are kept meanwhile.` };
  if (status === 408)
    return { ...retry, cause: "limit", remedy: `Check the gateway's link to ${host}: it is too slow.` };
  if (DAILY_QUOTA.test(body)) {
    const remedy = "Alerts are kept until the next day's quota. Use an ntfy server of your own, or a paid plan.";
    return { ...retry, cause: "limit", why: `${why}, as its daily quota of messages is used up`, remedy };
  }
  const remedy = `Questions go first, as fast as ${host} takes them. Raise its rate limit, or quieten whatever sends so many with \`agentbeacon mute\`.`;
  return { ...retry, cause: "limit", why: `${why}, as the gateway is over its rate limit`, remedy };
}
