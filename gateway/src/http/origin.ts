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
 * Keeps other sites' pages out, also by DNS rebinding. A request with no Origin is not a page's doing and must carry
 * a token anyway, so a tunnel works with no setting until ALLOWED_HOSTS narrows it.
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
  // A proxy may have put its own name in Host.
  const page = URL.parse(origin);
  if (page && (page.host === host.toLowerCase() || (isListed(page.hostname) && page.hostname !== hostname))) return;
  throw new UserError(`Origin: pages of ${origin} may not call this gateway.`, "origin_not_allowed");
}
