import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type BatchAnswer,
  DEFAULT_AGENT,
  DEFAULT_SESSION_ID,
  type Declaration,
  type ObservationOf,
  type ReportAnswer,
  timeUntilDeadline,
  UserError,
} from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { requireConnection } from "./connection.ts";
import { readJson } from "./files.ts";
import { pathOf } from "./paths.ts";
import type { Site } from "./site.ts";
import { uniqueName } from "./spool/append.ts";
import { readDelivery } from "./spool/state.ts";
import { submitForAgent } from "./submit.ts";

const POLL_MS = 10;

export interface DeclareOptions {
  env?: Environment;
  /** How long to wait for the gateway's answer. */
  patienceMs?: number;
}

/**
 * Declares through the spool, in order with the hooks, and waits briefly for the gateway's answer. `queued` says why
 * there is none yet. Throws a UserError when the declaration is refused, or the machine has no gateway.
 */
export async function declare(
  site: Site,
  declaration: Declaration,
  { env = process.env, patienceMs = 5000 }: DeclareOptions = {},
): Promise<ReportAnswer | { queued: string }> {
  requireConnection({ ...env, AGENTBEACON_HOME: site.home });
  const at = Date.now();
  // Refused now, while there is still somebody to tell.
  if (declaration.wait?.deadline !== undefined) timeUntilDeadline(declaration.wait.deadline, at);

  const { agent = DEFAULT_AGENT, sessionId = DEFAULT_SESSION_ID, subagent: actor } = declaration;
  const observation: ObservationOf<"declared"> = { kind: "declared", at, agent, sessionId, actor, declaration };
  const answerTo = uniqueName();
  submitForAgent(site, [{ observation, answerTo }], env);
  return awaitAnswer(site.home, answerTo, at, patienceMs);
}

/** The gateway's answer to an entry that was spooled at `at` with this `answerTo`, or why there is none yet. */
export async function awaitAnswer(
  home: string,
  answerTo: string,
  at: number,
  patienceMs: number,
): Promise<ReportAnswer | { queued: string }> {
  const answerFile = pathOf(home, "answers", answerTo);
  for (const end = performance.now() + patienceMs; performance.now() < end; await sleep(POLL_MS)) {
    const result = readJson<BatchAnswer["results"][number]>(answerFile);
    if (result) {
      rmSync(answerFile, { force: true });
      if ("error" in result) throw new UserError(result.error.message, result.error.code);
      return result.answer;
    }
    const { error } = readDelivery(home);
    if (error && error.at >= at) return { queued: error.message };
  }
  return { queued: "the gateway has not answered yet." };
}
