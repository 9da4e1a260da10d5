import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { unescape as percentDecoded } from "node:querystring";
import { DEFAULT_PORTS, UserError } from "@agentbeacon/contract";
import type { Broker, Credentials } from "./display.ts";

const MQTTS_PORT = 8883;

/** The parsed `--mqtt` option. Parts that it leaves out are taken from the gateway's own broker. */
export interface BrokerAddress {
  host: string;
  port?: number;
  tls?: boolean;
  credentials?: Credentials;
}

export function parseBrokerAddress(text: string): BrokerAddress {
  const hasScheme = text.includes("://");
  const url = URL.parse(hasScheme ? text.trim() : `mqtt://${text.trim()}`);
  const valid =
    url?.hostname &&
    url.port !== "0" &&
    /^mqtts?:$/.test(url.protocol) &&
    /^\/?$/.test(url.pathname + url.search + url.hash);
  // The text may hold a token, so the error does not quote it.
  if (!url || !valid || !url.username !== !url.password) {
    throw new UserError(
      "--mqtt is not a broker's address. It looks like 192.168.1.20, pi.local:1883 or mqtts://name:password@host:8883.",
    );
  }
  return {
    host: url.hostname.toLowerCase(),
    port: url.port ? Number(url.port) : undefined,
    tls: hasScheme ? url.protocol === "mqtts:" : undefined,
    credentials: url.username ? { name: percentDecoded(url.username), token: percentDecoded(url.password) } : undefined,
  };
}

/** `own` is the gateway's broker. Its port is the default, unless the address differs from it in the use of TLS. */
export function completeAddress(address: BrokerAddress, own?: Omit<Broker, "host">): Broker {
  const tls = address.tls ?? own?.tls ?? false;
  const defaultPort = tls ? MQTTS_PORT : DEFAULT_PORTS.mqtt;
  return {
    host: address.host.replace(/^\[|\]$/g, ""),
    port: address.port ?? (own?.tls === tls ? own.port : defaultPort),
    tls,
  };
}

export function describeBroker({ host, port, tls }: Broker): string {
  return `${tls ? "mqtts" : "mqtt"}://${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

function inSubnets(host: string, ...subnets: [string, number][]): boolean {
  const list = new BlockList();
  for (const [network, prefix] of subnets) list.addSubnet(network, prefix);
  return isIP(host) === 4 && list.check(host);
}

function isPrivate(host: string): boolean {
  return inSubnets(host, ["10.0.0.0", 8], ["172.16.0.0", 12], ["192.168.0.0", 16]);
}

export function isThisMachine(host: string): boolean {
  return (
    /(^|\.)localhost\.?$|^::1?$|^host\.docker\.internal$/.test(host) ||
    inSubnets(host, ["127.0.0.0", 8], ["0.0.0.0", 32])
  );
}

/** This machine's addresses on home networks. */
export function lanAddresses(interfaces = networkInterfaces()): string[] {
  return Object.entries(interfaces)
    .filter(([name]) => !/^(docker|br-|veth|virbr|vmnet|vEthernet|u?tun|wg)/.test(name))
    .flatMap(([, addresses = []]) => addresses.map(({ address }) => address))
    .filter(isPrivate);
}

const TUNNEL_NAME =
  /\.(trycloudflare\.com|cfargotunnel\.com|ngrok(-free)?\.(io|app|dev)|loca\.lt|devtunnels\.ms|lhr\.life|serveo\.net)$/;
const HOME_NAME = /^[^.]+$|\.(local|lan|home|internal|home\.arpa)$/;

/** Why a display on Wi-Fi would not reach this host, or null. `overHttps`: the host came from an https URL. */
export function whyUnreachable(host: string, overHttps: boolean): string | null {
  if (isThisMachine(host)) return "to a board, that name means the board itself";
  if (host.endsWith(".ts.net") || inSubnets(host, ["100.64.0.0", 10]))
    return "it is on Tailscale, which a board cannot join";
  if (isIP(host) === 6) return "a board has no IPv6";
  if (TUNNEL_NAME.test(host)) return "it is a tunnel, which carries HTTP but not MQTT";
  if (overHttps && !isIP(host) && !HOME_NAME.test(host))
    return "it looks like a tunnel or a proxy, which carries HTTP but not MQTT";
  return null;
}
