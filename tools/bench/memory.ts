import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type Figure, median, rounded } from "./figure.ts";
import { type BenchGateway, withGateway } from "./gateway.ts";
import { AUTHORISED, flood, post, reportFor } from "./load.ts";
import { withClients } from "./mqtt-clients.ts";
import { residentMegabytes } from "./process-usage.ts";

const MOST_MEGABYTES = 110;
const CLIENTS = 32;
const SOAK = 500_000;
const READINGS = 50;
/** Long enough for V8 to release the memory that a burst of reports used. */
const REST_MS = 45_000;

async function soak({ http, process }: BenchGateway): Promise<Figure[]> {
  const send = (client: number, step: number): Promise<void> =>
    post(`${http}/events`, reportFor(client, step), AUTHORISED);
  const atRest = async (name: string): Promise<Figure> => {
    await sleep(REST_MS);
    const megabytes = residentMegabytes(process);
    return {
      name,
      measured: `${rounded(megabytes)} MB`,
      target: `at most ${MOST_MEGABYTES} MB`,
      met: megabytes <= MOST_MEGABYTES,
    };
  };

  await flood(CLIENTS, 2 * CLIENTS, send);
  const before = await atRest("idle memory");
  const readings: number[] = [];
  while (readings.length < READINGS) {
    await flood(CLIENTS, SOAK / READINGS, send);
    readings.push(residentMegabytes(process));
  }
  const fifth = READINGS / 5;
  const [early, late] = [median(readings.slice(fifth, 2 * fifth)), median(readings.slice(-fifth))];
  const flat: Figure = {
    name: "memory over a soak of 500,000 reports, last fifth against the second",
    measured: `${rounded(late / early)} × (${rounded(late)} and ${rounded(early)} MB)`,
    target: "flat: at most 1.1 ×",
    met: late <= 1.1 * early,
  };
  return [before, flat, await atRest("idle memory after the soak")];
}

/** Measures the gateway's memory, with a webhook that accepts every alert and a subscriber to every topic. */
export default async function memory(): Promise<Figure[]> {
  const webhook = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  try {
    return await withGateway(
      { WEBHOOK_URL: `http://127.0.0.1:${(webhook.address() as AddressInfo).port}` },
      (gateway) =>
        withClients(gateway.mqtt, 1, async ([subscriber]) => {
          await subscriber?.subscribeAsync("#", { qos: 1 });
          return soak(gateway);
        }),
    );
  } finally {
    webhook.close().closeAllConnections();
  }
}
