import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { UserError } from "@agentbeacon/contract";
import type { Settings } from "../settings.ts";

/** A name that nobody on the internet can point at this gateway. */
function isLocalName(hostname: string): boolean {
  return (
    isIP(hostname.replace(/^\[|\]$/g, "")) !== 0 ||
    !hostname.includes(".") ||
    /\.(local|localhost|lan|home\.arpa|internal)$/.test(hostname)
  );
}

/**
 * Refuses requests from other sites' pages, also by DNS rebinding. A request with no Origin does not come from such a
 * page and needs a token anyway. So it passes under any host name, and a tunnel needs no setting, unless ALLOWED_HOSTS
 * is set.
 */
export function checkOrigin(
  { host = "", origin }: IncomingHttpHeaders,
  { allowedHosts, publicUrl }: Pick<Settings, "allowedHosts" | "publicUrl">,
): void {
  if (origin === undefined && allowedHosts.length === 0) return;
  const isListed = (hostname: string): boolean => allowedHosts.includes(hostname) || hostname === publicUrl?.hostname;
  const hostname = URL.parse(`http://${host}`)?.hostname ?? ".";
  if (!isLocalName(hostname) && !isListed(hostname)) {
    throw new UserError(
      `Host: this gateway does not answer to "${host}". Add it to AGENTBEACON_ALLOWED_HOSTS.`,
      "host_not_allowed",
    );
  }
  if (origin === undefined) return;
  // The page must be of this host, or of another listed one: a proxy may have put its own name in Host.
  const page = URL.parse(origin);
  if (page && (page.host === host.toLowerCase() || (isListed(page.hostname) && page.hostname !== hostname))) return;
  throw new UserError(`Origin: pages of ${origin} may not call this gateway.`, "origin_not_allowed");
}
