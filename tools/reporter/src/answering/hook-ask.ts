import type { Agent } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { readSavedConnection } from "#client";
import type { Adapter } from "../agents/adapter.ts";
import type { Fields } from "../agents/payload.ts";
import { readSupervision } from "../run/supervision.ts";
import { spoolFor } from "../spool/choose.ts";
import type { Submission } from "../spool/submit.ts";
import { answerModeOf } from "./mode.ts";
import type { WaitingHook } from "./waiting-hook.ts";

interface ReadHook {
  home: string;
  agent: Agent;
  adapter: Adapter;
  payload: Fields;
  env: Environment;
  submissions: Submission[];
}

/**
 * Marks a hook's dialog as one that can be answered, and returns what the hook needs if it is to wait for the answer.
 * An unattended agent waits for its hook, so there it waits only under `run --ask`.
 */
export function planAsk(hook: ReadHook): Pick<WaitingHook, "spool" | "dialog" | "ask" | "until"> | undefined {
  const { home, agent, adapter, payload, env, submissions } = hook;
  const dialog = submissions.find(({ observation }) => observation.kind === "blocked" && observation.call);
  if (dialog?.observation.kind !== "blocked" || !adapter.askByHook) return undefined;
  if ((readSavedConnection(home)?.answers ?? "off") === "off") return undefined;

  const { observation, leads } = dialog;
  const run = readSupervision(env);
  const underRun = run !== undefined && run.endedAt === undefined;
  if (observation.helper || (underRun && (run.tapped || run.ignored))) return undefined;
  const spool = underRun && run.spoolFolder ? { home, folder: run.spoolFolder } : spoolFor(home, env);
  const attended = observation.attended !== false;
  if (answerModeOf(spool, agent) === "off" || !(attended || (underRun && run.asksUntil))) return undefined;

  const ask = adapter.askByHook({ home, payload, env, at: observation.at, attended, agentPid: leads?.process?.pid });
  if (ask || (attended && adapter.asksByCourier)) observation.answerable = true;
  return ask && { spool, dialog, ask, until: attended ? undefined : run?.asksUntil };
}
