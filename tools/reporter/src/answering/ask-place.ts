import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { readSavedConnection } from "#client";
import type { Spool } from "../paths.ts";
import { readSupervision } from "../run/supervision.ts";
import { spoolFor } from "../spool/choose.ts";
import { answerModeOf } from "./mode.ts";

/** Where an ask is held, and the session that the gateway knows it by. Under `run` those are the run's. */
export interface AskPlace {
  spool: Spool;
  agent: string;
  sessionId: string;
  /** With `run --ask`: until when its dialogs wait for an answer. */
  asksUntil?: number;
}

/** The place for an ask about what a hook or a plugin has observed. Undefined if none may be held. */
export function askPlaceOf(home: string, env: Environment, observation: Observation): AskPlace | undefined {
  if ((readSavedConnection(home)?.answers ?? "off") === "off") return undefined;
  const supervision = readSupervision(env);
  const run = supervision?.endedAt === undefined ? supervision : undefined;
  if (observation.helper || run?.tapped || run?.ignored) return undefined;
  const spool = run?.spoolFolder ? { home, folder: run.spoolFolder } : spoolFor(home, env);
  if (answerModeOf(spool, observation.agent) === "off") return undefined;
  const { agent, sessionId } = run ?? observation;
  return { spool, agent, sessionId, asksUntil: run?.asksUntil };
}
