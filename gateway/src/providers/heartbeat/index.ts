import type { ProviderHealth } from "@agentbeacon/contract";
import { send } from "../../outgoing-request.ts";
import { SettingsReader } from "../../settings-reader.ts";
import { type Provider, type ProviderParts, passiveProvider } from "../provider.ts";
import { readHeartbeatUrl } from "./settings.ts";

const name = "heartbeat";

/** The gateway's pulse comes every 30 s, and every second one sends a heartbeat. This leaves room for a late timer. */
const AT_LEAST_APART_MS = 55_000;

/**
 * Fetches a monitor's address at the start and each minute, while the gateway can store and deliver. The monitor raises
 * the alarm when that stops.
 */
export function heartbeatProvider({ env, feed, time, log, listening }: ProviderParts): Provider {
  const url = readHeartbeatUrl(new SettingsReader(env));
  if (!url) return passiveProvider(() => ({ name, state: "off", detail: "No monitor watches the gateway." }));
  const remedy = `Check AGENTBEACON_HEARTBEAT_URL, and that the gateway can reach ${url.host}. Redirects are not followed.`;
  const stopping = new AbortController();
  let sentAt = Number.NEGATIVE_INFINITY;
  let fault: string | null = null;

  async function beat(url: URL): Promise<void> {
    if (stopping.signal.aborted || time.monotonic() - sentAt < AT_LEAST_APART_MS || feed.summary().deliveryFailing)
      return;
    sentAt = time.monotonic();
    const outcome = await send({ url, method: "GET" }, time, stopping.signal);
    const before = fault;
    if ("error" in outcome) fault = `it could not be reached (${outcome.error})`;
    else fault = outcome.status < 300 ? null : `it answered HTTP ${outcome.status}`;
    if (fault && fault !== before && !stopping.signal.aborted) log.warn(`${name}: ${fault}. ${remedy}`);
  }

  return {
    // Not before the gateway listens: one that is restarted for ever because its port is taken must not look alive.
    start: async () =>
      void listening.then(() => {
        for (const event of ["pulse", "summary"] as const) feed.on(event, () => void beat(url));
        return beat(url);
      }),
    stop: async () => stopping.abort(),
    health(): ProviderHealth {
      if (fault) return { name, state: "failing", detail: `The monitor is not told: ${fault}.`, remedy };
      const paused = feed.summary().deliveryFailing;
      const detail = paused ? "It is withheld while alerts are not arriving." : `${url.host} is told each minute.`;
      return { name, state: "ok", detail };
    },
  };
}
