import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { listenerAddress } from "../addresses.ts";
import { readSettings } from "../settings.ts";

const ANSWER_WITHIN_MS = 5000;

function whyNot(body: string): string {
  const { detail } = JSON.parse(body) as { detail?: string };
  return detail ? `: ${detail}` : ". Its log says why.";
}

/** What is wrong with the gateway there, or null. */
async function faultAt(url: string): Promise<string | null> {
  const { get } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
  try {
    // The certificate is not checked: it does not name the loopback address, and nothing secret is sent.
    const call = get(`${url}/healthz`, { rejectUnauthorized: false, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    const [response] = (await once(call, "response")) as [IncomingMessage];
    const body = await text(response);
    if (body.startsWith('{"ok":true')) return null;
    return body.startsWith('{"ok":false')
      ? `the gateway at ${url} cannot store reports${whyNot(body)}`
      : `${url} answered HTTP ${response.statusCode}, but not as a gateway does. Check AGENTBEACON_HTTP_PORT.`;
  } catch (error) {
    return `no gateway answers at ${url} (${messageOf(error)}). Check that \`agentbeacon serve\` runs with these settings.`;
  }
}

/** Asks the gateway that these settings describe, on this machine. `fault` is null when it is well. */
export async function checkHealth(env: Environment): Promise<{ url: string; fault: string | null }> {
  const settings = readSettings(env);
  const url = listenerAddress(settings, settings.httpPort);
  return { url, fault: await faultAt(url) };
}
