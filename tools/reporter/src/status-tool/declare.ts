import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type BatchAnswer,
  DEFAULT_AGENT,
  DEFAULT_SESSION_ID,
  type Declaration,
  messageOf,
  type ObservationOf,
  type ReportAnswer,
  timeUntilDeadline,
  UserError,
} from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { requireConnection } from "#client";
import { readJson } from "#files";
import type { InstallPaths } from "../install-paths.ts";
import { pathIn, type Spool } from "../paths.ts";
import { NOT_REPORTED } from "../privacy/ignored.ts";
import { readSupervision } from "../run/supervision.ts";
import { uniqueName } from "../spool/append.ts";
import { connectionOf } from "../spool/choose.ts";
import { directDelivery } from "../spool/direct.ts";
import { readDelivery } from "../spool/state.ts";
import { SpoolFault, submitForAgent } from "../spool/submit.ts";

const POLL_MS = 10;

export interface DeclareOptions {
  env?: Environment;
  /** How long to wait for the gateway's answer. */
  patienceMs?: number;
  /** The spool that the session's hooks write to, where that is known. */
  spoolFolder?: string;
}

/**
 * Declares through the spool, in order with the hooks, and waits briefly for the gateway's answer. `queued` says why
 * there is none yet. Throws a UserError when the declaration is refused, or the machine has no gateway.
 */
export async function declare(
  paths: InstallPaths,
  declaration: Declaration,
  { env = process.env, patienceMs = 5000, spoolFolder }: DeclareOptions = {},
): Promise<ReportAnswer | { queued: string }> {
  const supervision = readSupervision(env);
  const folder = (supervision?.endedAt === undefined && supervision?.spoolFolder) || spoolFolder;
  if (!folder || !connectionOf({ home: paths.home, folder }))
    requireConnection({ ...env, AGENTBEACON_HOME: paths.home });
  const at = Date.now();
  // Check the deadline before spooling, while the caller can still be told that it is wrong.
  if (declaration.wait?.deadline !== undefined) timeUntilDeadline(declaration.wait.deadline, at);

  const { agent = DEFAULT_AGENT, sessionId = DEFAULT_SESSION_ID, subagent: actor } = declaration;
  const observation: ObservationOf<"declared"> = { kind: "declared", at, agent, sessionId, actor, declaration };
  const answerTo = uniqueName();
  try {
    if (supervision?.ignored && supervision.endedAt === undefined) {
      submitForAgent(paths, [{ observation }], env);
      return { queued: NOT_REPORTED };
    }
    return await awaitAnswer(submitForAgent(paths, [{ observation, answerTo }], env, folder), answerTo, at, patienceMs);
  } catch (error) {
    if (!(error instanceof SpoolFault)) throw error;
    const result = await directDelivery(paths.home, error.unspooled, env)().catch((cause: unknown) => {
      throw new UserError(`${error.message}\nNor could it be sent at once: ${messageOf(cause)}`, error.code);
    });
    if (!result) throw error;
    return answerIn(result);
  }
}

function answerIn(result: BatchAnswer["results"][number]): ReportAnswer {
  if ("error" in result) throw new UserError(result.error.message, result.error.code);
  return result.answer;
}

/** The gateway's answer to an entry that was spooled at `at` with this `answerTo`, or why there is none yet. */
export async function awaitAnswer(
  spool: Spool,
  answerTo: string,
  at: number,
  patienceMs: number,
): Promise<ReportAnswer | { queued: string }> {
  const answerFile = pathIn(spool, "answers", answerTo);
  for (const end = performance.now() + patienceMs; performance.now() < end; await sleep(POLL_MS)) {
    const result = readJson<BatchAnswer["results"][number]>(answerFile);
    if (result) {
      rmSync(answerFile, { force: true });
      return answerIn(result);
    }
    const { error } = readDelivery(spool);
    if (error && error.at >= at) return { queued: error.message };
  }
  return { queued: "the gateway has not answered yet." };
}
