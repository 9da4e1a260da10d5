import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import type { Duplex } from "node:stream";
import type { TlsOptions } from "node:tls";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";

/** Well under the usual limit on open files, which the database and the webhook share. */
const MOST_CONNECTIONS = 2000;

/**
 * Long enough for a display's slow processor, and no longer: until then a silent client holds a connection and delays
 * the gateway's stop.
 */
const HANDSHAKE_WITHIN_MS = 8000;

export function tlsOptions({ cert, key }: TlsOptions): TlsOptions {
  return { cert, key, handshakeTimeout: HANDSHAKE_WITHIN_MS };
}

/** Returns the port that it listens on. `setting` is the name that an error tells the person to change. */
export async function listen(server: Server, host: string | undefined, port: number, setting: string): Promise<number> {
  server.maxConnections = MOST_CONNECTIONS;
  // A plain TLS server only reports a handshake that timed out, and leaves its connection open.
  server.on("tlsClientError", (_error, socket: Duplex) => socket.destroy());
  try {
    await once(server.listen({ host, port }), "listening");
  } catch (error) {
    const problems: Record<string, string> = {
      EADDRINUSE: `port ${port} is in use. Stop what uses it, or set AGENTBEACON_${setting} to another.`,
      EACCES: `this user may not listen on port ${port}. Set AGENTBEACON_${setting} to one above 1023.`,
    };
    throw new UserError(
      problems[codeOf(error) ?? ""] ?? `cannot listen on ${host} (${messageOf(error)}). Check AGENTBEACON_HOST.`,
    );
  }
  return (server.address() as AddressInfo).port;
}
