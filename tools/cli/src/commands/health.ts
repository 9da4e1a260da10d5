import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { listenerAddress, readSettings } from "#gateway";

const ANSWER_WITHIN_MS = 5000;

function whyNot(body: string): string {
  const { detail } = JSON.parse(body) as { detail?: string };
  return detail ? `: ${detail}` : ". Its log says why.";
}

/** What is wrong with the gateway there, or null. */
async function faultAt(url: string): Promise<string | null> {
  const { get } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
  try {
    // A certificate does not name the loopback address, and nothing secret is sent.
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

async function run({ json }: { json?: boolean }): Promise<void> {
  const settings = readSettings(readEnvironment());
  const url = listenerAddress(settings, settings.httpPort);
  const fault = await faultAt(url);
  if (json) console.log(JSON.stringify({ ok: fault === null, url }));
  if (fault) throw new UserError(fault);
  if (!json) console.log(`The gateway at ${url} is well.`);
}

export default function health(command: Command): void {
  command.option("--json", "print the result as JSON").action(run);
}
