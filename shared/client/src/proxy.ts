import type { Agent } from "node:http";
import { BlockList, isIP } from "node:net";
import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { getProxyForUrl } from "proxy-from-env";

/** A proxy's loopback is not this machine's. */
const NEVER_PROXIED = ["localhost", "127.0.0.0/8", "::1"];

/**
 * With plain HTTP, nor is the home network, or a name with no dot. An office's proxy cannot reach it, would be shown the
 * token, and would cut off a machine that worked before it was upgraded.
 */
const AT_HOME = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "local", "lan", "home.arpa"];

/** It has no path: an unescaped /, ? or # in a password would make the user name the host, and the rest a path. */
const WELL_FORMED = /^(https?|socks(4a?|5h?)?):\/\/([^/?#%]|%[0-9a-f]{2})+\/?$/i;

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

/** Whether `host` is the address that `entry` names, or lies in its range, such as 192.168.0.0/16. */
function isInRange(host: string, entry: string): boolean {
  const family = isIP(host) === 6 ? "ipv6" : "ipv4";
  const most = family === "ipv6" ? 128 : 32;
  const [, address = "", bits = most] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
  if (!isIP(host) || isIP(address) !== isIP(host) || Number(bits) > most) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits), family);
  return range.check(host, family);
}

/** The library reads only `process.env`, and a courier goes by other processes' variables. */
function askLibrary(url: URL, variables: Environment): string {
  const own = process.env;
  process.env = variables;
  try {
    return getProxyForUrl(url.href);
  } finally {
    process.env = own;
  }
}

/**
 * The proxy that the variables name for this address, if any. The library's rules are widened to curl's, which fetches
 * the package: NO_PROXY takes ranges, a name in it covers its subdomains, and a proxy with no scheme speaks plain HTTP.
 */
export function proxyFor(url: URL, variables: Environment): URL | undefined {
  const isPlain = url.protocol === "http:";
  if (isPlain && /^[\w-]+$/.test(url.hostname)) return undefined;
  const exempt = [
    ...NEVER_PROXIED,
    ...(isPlain ? AT_HOME : []),
    ...(variables.no_proxy || variables.NO_PROXY || "").split(/[,\s]+/).filter(Boolean),
  ];
  if (exempt.some((entry) => isInRange(hostOf(url), entry))) return undefined;
  const named = askLibrary(url, { ...variables, no_proxy: exempt.flatMap((entry) => [entry, `.${entry}`]).join() });
  if (!named) return undefined;
  const hasScheme = Object.values(variables).includes(named);
  const proxy = URL.parse((hasScheme ? named : named.replace(/^https:/, "http:")).trim());
  if (proxy && WELL_FORMED.test(proxy.href)) return proxy;
  // The value is not quoted, since it may hold a password.
  throw new UserError(
    `the proxy for ${url.origin} is not an address such as http://user:password@proxy:3128.\n` +
      `Mend ${url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY"} or ALL_PROXY. ` +
      "Write signs in a password as %XX, such as %23 for #.",
    "unreachable",
  );
}

/** `tunnel` has an HTTP proxy pass bytes on unread, as TLS and WebSockets need. `options` are for the connection to it. */
export async function agentFor(
  proxy: URL,
  tunnel: boolean,
  options: { signal?: AbortSignal; ca?: string[] },
): Promise<Agent> {
  if (proxy.protocol.startsWith("socks")) {
    return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy);
  }
  return tunnel
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options)
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
}
