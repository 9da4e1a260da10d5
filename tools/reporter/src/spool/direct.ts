import type { Batch, BatchAnswer, Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { callGateway, requireConnection } from "#client";
import { uniqueName } from "./append.ts";

/**
 * Sends observations that the spool could not take, as on a full disk. Each call of the returned function is one
 * attempt, and the gateway counts them as one. It resolves to the gateway's result for the last observation, if any.
 */
export function directDelivery(
  home: string,
  observations: readonly Observation[],
  env: Environment,
): (signal?: AbortSignal) => Promise<BatchAnswer["results"][number] | undefined> {
  const numbered = observations.map((observation, seq) => ({ ...observation, seq }));
  const spool = `direct-${uniqueName()}`;
  return async (signal) => {
    const connection = requireConnection({ ...env, AGENTBEACON_HOME: home });
    const body: Batch = { v: 1, spool, sentAt: Date.now(), final: true, observations: numbered };
    const { results } = await callGateway<BatchAnswer>(connection, "/api/v1/observations", { body, signal });
    return results.find(({ seq }) => seq === numbered.length - 1);
  };
}
