import { UserError, type WhoAmI } from "@agentbeacon/contract";
import { callGateway } from "./call.ts";
import type { Connection } from "./connection.ts";

/** This machine as its gateway knows it. Throws a UserError unless it can report there. */
export async function identify(connection: Connection): Promise<WhoAmI> {
  const me = await callGateway<WhoAmI | null>(connection, "/api/v1/whoami");
  if (me?.kind === "machine") return me;
  if (me?.kind !== "viewer")
    throw new UserError(`${connection.url} is not an AgentBeacon gateway.\nCheck the address.`);
  throw new UserError(
    `${me.name} is a viewer token, which cannot report.\nMake a machine token with \`agentbeacon token add NAME\`.`,
    "unauthorized",
  );
}
