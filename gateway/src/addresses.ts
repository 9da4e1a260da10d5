import { isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import type { Settings } from "./settings.ts";

type Listening = Pick<Settings, "host" | "tls" | "publicUrl">;

const isEverywhere = (host: string | undefined): host is undefined => [undefined, "0.0.0.0", "::"].includes(host);
const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** The address by which the rest of the house most likely reaches this machine. */
function lanHost({ host }: Listening): string {
  if (!isEverywhere(host)) return bracketed(host);
  const addresses = Object.entries(networkInterfaces())
    .filter(([name]) => !/^(docker|br-|veth|virbr)/.test(name))
    .flatMap(([, each]) => each ?? []);
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address ?? "127.0.0.1";
}

export function httpAddress(settings: Listening, port: number): string {
  return `${settings.tls?.http ? "https" : "http"}://${lanHost(settings)}:${port}`;
}

export function mqttAddress(settings: Listening, port: number): string {
  return `${settings.tls?.mqtt ? "mqtts" : "mqtt"}://${lanHost(settings)}:${port}`;
}

/** What other machines should connect to. */
export function addressForOthers(settings: Listening, port: number): string {
  return settings.publicUrl?.href.replace(/\/$/, "") ?? httpAddress(settings, port);
}

/**
 * Where a phone reaches the dashboard, or null if it cannot: the gateway listens only on loopback, or its certificate
 * would not fit its bare address.
 */
export function addressForPhone(settings: Listening & Pick<Settings, "httpPort">): string | null {
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(lanHost(settings));
  const reachable = settings.publicUrl || !(isLoopback || settings.tls?.http);
  return reachable ? addressForOthers(settings, settings.httpPort) : null;
}

/** The HTTP listener itself, as this machine reaches it. */
export function listenerAddress(settings: Listening, port: number): string {
  return httpAddress({ ...settings, host: isEverywhere(settings.host) ? "127.0.0.1" : settings.host }, port);
}

/**
 * What this machine should connect to. With TLS it is the address that others use, because a certificate does not name
 * the loopback address.
 */
export function addressForSelf(settings: Listening, port: number): string {
  return (settings.tls?.http ? addressForOthers : listenerAddress)(settings, port);
}
