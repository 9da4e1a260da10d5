import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "@agentbeacon/contract";
import type { MulticastDNS, ResponsePacket } from "multicast-dns";
import { z } from "zod";
import { addressOf, type Endpoint } from "./verified-agent.ts";

/** The two ways of asking where a bridge is. Neither answer is trusted: the certificate decides. */
export interface Finders {
  openMdns(): Promise<MulticastDNS>;
  askService(): Promise<Response>;
  listenMs: number;
}

const SERVICE = "_hue._tcp.local";
const listingSchema = z.array(z.object({ internalipaddress: z.string(), port: z.int().default(443) }));

export const NETWORK_FINDERS: Finders = {
  openMdns: async () => (await import("multicast-dns")).default(),
  askService: () => fetch("https://discovery.meethue.com/", { signal: AbortSignal.timeout(8000) }),
  listenMs: 3000,
};

function announced({ answers = [], additionals = [] }: ResponsePacket, sender: string): Endpoint[] {
  const records = [...answers, ...additionals];
  return records.flatMap((record) => {
    if (record.type !== "SRV" || !record.name.toLowerCase().endsWith(SERVICE)) return [];
    const address = records.find(({ type, name }) => type === "A" && name === record.data.target);
    return { host: address?.type === "A" ? address.data : sender, port: record.data.port };
  });
}

async function byMdns({ openMdns, listenMs }: Finders): Promise<Endpoint[]> {
  const mdns = await openMdns();
  const found: Endpoint[] = [];
  const failed = new Promise<never>((_resolve, reject) => mdns.on("error", reject));
  mdns.on("response", (packet, sender) => found.push(...announced(packet, sender.address)));
  try {
    // Multicast over Wi-Fi loses packets, so ask more than once.
    for (let round = 0; round < 3; round++) {
      mdns.query(SERVICE, "PTR");
      await Promise.race([sleep(listenMs / 3), failed]);
    }
    return found;
  } finally {
    mdns.destroy();
  }
}

async function byService({ askService }: Finders): Promise<Endpoint[]> {
  const response = await askService();
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return listingSchema.parse(await response.json()).map(({ internalipaddress: host, port }) => ({ host, port }));
}

/** The one bridge on this network. Hue's service is asked only if the network itself gives no answer. */
export async function discoverBridge(finders: Finders): Promise<Endpoint> {
  const tried: string[] = [];
  for (const [way, find] of [
    ["mDNS", byMdns],
    ["discovery.meethue.com", byService],
  ] as const) {
    let outcome = "no bridge";
    const found = await find(finders).catch((error: unknown) => {
      outcome = messageOf(error);
      return [];
    });
    const addresses = [...new Set(found.map(addressOf))];
    if (addresses.length > 1)
      throw new UserError(`found several Hue bridges: ${addresses.join(", ")}. Name one with --bridge.`);
    if (found[0]) return found[0];
    tried.push(`${way}: ${outcome}`);
  }
  throw new UserError(`found no Hue bridge (${tried.join("; ")}). Give its address, from the Hue app, with --bridge.`);
}
