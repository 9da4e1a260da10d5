import type { Socket } from "node:net";
import mqtt, { type MqttClient } from "mqtt";

/** Connects `count` clients with Nagle's algorithm off, calls `use`, and disconnects them. */
export async function withClients<T>(
  url: string,
  count: number,
  use: (clients: MqttClient[]) => Promise<T>,
): Promise<T> {
  const clients = await Promise.all(Array.from({ length: count }, () => mqtt.connectAsync(url)));
  for (const { stream } of clients) (stream as Socket).setNoDelay(true);
  try {
    return await use(clients);
  } finally {
    for (const client of clients) client.end(true);
  }
}
