import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import type { Environment } from "@agentbeacon/contract/home";
import { unlessGone } from "#files";
import manifest from "../../../package.json" with { type: "json" };
import type { Connection } from "./connection.ts";
import { agentFor, hostOf, proxyFor } from "./proxy.ts";

/** Resolving a wait needs no token. */
export interface Target extends Partial<Connection> {
  url: string;
  /** A file of authorities to trust, as `NODE_EXTRA_CA_CERTS` names one. Node reads that variable only as it starts. */
  extraCertificates?: string;
  /** Where to look for `HTTPS_PROXY` and its relatives. The default is this process's environment. */
  proxyVariables?: Environment;
}

/** How to reach a gateway. */
export interface Way {
  /** For Node's `request`, or a WebSocket. They hold no token. */
  options: Pick<RequestOptions, "agent" | "ca" | "checkServerIdentity"> & { headers: Record<string, string> };
  /** The proxy's address, without its user and password. */
  proxy?: string;
}

export const PROXY_VARIABLES: readonly string[] = [
  "https_proxy",
  "HTTPS_PROXY",
  "http_proxy",
  "HTTP_PROXY",
  "all_proxy",
  "ALL_PROXY",
  "no_proxy",
  "NO_PROXY",
];

async function authoritiesOf({ url, extraCertificates: file }: Target): Promise<string[] | undefined> {
  if (!url.startsWith("https:") || !file || file === process.env.NODE_EXTRA_CA_CERTS) return undefined;
  const extra = [file, process.env.NODE_EXTRA_CA_CERTS].map(
    (path) => path && unlessGone(() => readFileSync(path, "utf8")),
  );
  return [...(await import("node:tls")).rootCertificates, ...extra.flatMap((pem) => pem || [])];
}

export async function wayTo(
  target: Target,
  { signal, webSocket = false }: { signal?: AbortSignal; webSocket?: boolean },
): Promise<Way> {
  const url = new URL(target.url);
  const ca = await authoritiesOf(target);
  const options = { ca, headers: { "user-agent": `agentbeacon/${manifest.version}`, ...target.headers } };
  const proxy = proxyFor(url, target.proxyVariables ?? process.env);
  if (!proxy) return { options };
  const { checkServerIdentity } = await import("node:tls");
  return {
    proxy: `${proxy.protocol}//${proxy.host}`,
    options: {
      ...options,
      agent: await agentFor(proxy, webSocket || url.protocol === "https:", { signal, ca }),
      // In a tunnel to an IP address, Node would check the gateway's certificate against the proxy's name.
      checkServerIdentity: (_, certificate) => checkServerIdentity(hostOf(url), certificate),
    },
  };
}
