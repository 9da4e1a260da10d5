import { writeFileSync } from "node:fs";
import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { ensureCourier } from "../courier/start.ts";
import type { InstallPaths } from "../install-paths.ts";
import { ancestorsOf, seemsRunning } from "../os/processes.ts";
import { settingsOrCautious } from "../settings.ts";
import { type Submission, submitForHook } from "../spool/submit.ts";
import type { HookAsk } from "./answerer.ts";
import type { AskPlace } from "./ask-place.ts";
import { holdAsk } from "./held-ask.ts";

const LOOK_MS = 100;
const LOOKS_BETWEEN_CHECKS = 20;

export interface WaitingHook {
  paths: InstallPaths;
  place: AskPlace;
  env: Environment;
  /** The dialog, as the hook has spooled it. */
  dialog: Submission;
  ask: HookAsk;
  warn(problem: unknown): void;
}

/** Holds an ask by not exiting, and prints its answer. Whatever else happens, it prints nothing. */
export async function waitForAnswer({ paths, place, env, dialog, ask, warn }: WaitingHook): Promise<void> {
  const { observation, leads } = dialog;
  if (observation.kind !== "blocked") return;
  const { at, actor, call, attended } = observation;
  const { spool, agent, sessionId, asksUntil } = place;
  const until = attended === false ? asksUntil : undefined;
  const { sendText } = settingsOrCautious(paths.home, env);
  const held = holdAsk({ spool, draft: ask.draft, sendText, at, agent, sessionId, actor, call });
  if (!held) return;

  // An agent that gives up on its hook may end only the outermost of the shells around it.
  const above = ancestorsOf({ parent: process.ppid });
  const shells = above.slice(
    0,
    Math.max(
      1,
      above.findIndex(({ pid }) => pid === leads?.process?.pid),
    ),
  );
  const agentLives = (): boolean => [...shells, ...(leads?.process ? [leads.process] : [])].every(seemsRunning);
  const isOver = (): boolean => Date.now() >= (until ?? Number.POSITIVE_INFINITY) || ask.isOver?.() === true;
  const leave = (): void => held.close("gone");
  let looks = 0;
  const timer = setInterval(() => {
    try {
      if (isOver()) leave();
      if (++looks % LOOKS_BETWEEN_CHECKS !== 0) return;
      // No other hook may come to replace a courier that has died.
      if (agentLives()) ensureCourier(paths, spool, env);
      else leave();
    } catch (error) {
      warn(error);
      leave();
    }
  }, LOOK_MS);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, leave);

  try {
    const answer = await held.answer;
    if (!answer || isOver() || !agentLives()) return;
    writeFileSync(1, JSON.stringify(ask.output(answer)));
    if (ask.screenFile) return held.leaveToCourier(ask.screenFile);
    held.close("applied");
    // The agent goes on only when this process ends, so this is spooled before its next hook.
    const refused = "decision" in answer && answer.decision === "deny" && !attended;
    const { agent: own, sessionId: ownId } = observation;
    const closed = { kind: "unblocked", at: Date.now(), agent: own, sessionId: ownId, actor, call, refused };
    submitForHook(paths, [{ observation: closed as Observation }], env);
  } finally {
    clearInterval(timer);
    leave();
  }
}
