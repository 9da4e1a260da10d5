import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";

/** Well under the usual limit on open files, which the database and the webhook share. */
const MOST_CONNECTIONS = 2000;

/** Returns the port that it got. `setting` is the one to change if it cannot be had. */
export async function listen(server: Server, host: string | undefined, port: number, setting: string): Promise<number> {
  server.maxConnections = MOST_CONNECTIONS;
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
