import { type Batch, type BatchAnswer, LIMITS, UserError, utf8Bytes } from "@agentbeacon/contract";
import type { Connection } from "../connection.ts";
import { writeJson } from "../files.ts";
import { callGateway } from "../gateway-client.ts";
import { log } from "../log.ts";
import { pathOf } from "../paths.ts";
import type { Numbered, Queue } from "../spool/queue.ts";

/** The oldest entries, as many as fit well within one request. */
export function nextBatch(entries: readonly Numbered[]): Numbered[] {
  let bytes = 0;
  return entries.slice(0, LIMITS.observationsPerBatch).filter(({ observation }, index) => {
    bytes += utf8Bytes(JSON.stringify(observation));
    return index === 0 || bytes < LIMITS.bodyBytes / 2;
  });
}

export interface Dispatch extends Pick<Batch, "presentAt" | "final"> {
  home: string;
  connection: Connection;
  queue: Queue;
  entries: readonly Numbered[];
}

/** Sends one batch, hands each answer to whoever awaits it, and only then takes the entries off the spool. */
export async function sendBatch({ home, connection, queue, entries, presentAt, final }: Dispatch): Promise<void> {
  const observations = entries.map(({ seq, observation }) => ({ ...observation, seq }));
  const body: Batch = { v: 1, spool: queue.id, sentAt: Date.now(), presentAt, final, observations };
  const answer = await callGateway<BatchAnswer | null>(connection, "/api/v1/observations", { body });
  if (!Array.isArray(answer?.results) || (entries.length > 0 && !(answer.through >= (entries[0]?.seq ?? 0)))) {
    throw new UserError(`${connection.url} did not confirm the reports, as a gateway would. Check the address.`);
  }
  for (const result of answer.results) {
    const entry = entries.find(({ seq }) => seq === result.seq);
    if (entry?.answerTo) writeJson(pathOf(home, "answers", entry.answerTo), result);
    if ("error" in result)
      log(home, `the gateway refused a ${entry?.observation.kind} observation`, result.error.message);
  }
  queue.remove(entries.filter(({ seq }) => seq <= answer.through));
}
