import type { Observation } from "@agentbeacon/contract";
import { endTask, startTask } from "./background.ts";
import { declare, recordReport } from "./declarations.ts";
import { answerDialog, closeDialogs, openDialog } from "./dialogs.ts";
import { MAIN } from "./facts.ts";
import { dropEarlierQuestion } from "./questions.ts";
import { endRun, startRun } from "./runs.ts";
import type { Step } from "./step.ts";
import { offerTitle } from "./titles.ts";
import { beBusy, beginTurn, endSession, endTurn, failTurn, interrupt, seeActivity } from "./turns.ts";

const NOT_FROM_HOOKS: ReadonlySet<Observation["kind"]> = new Set(["declared", "run_started", "run_ended", "ended"]);

/**
 * Handles the start or end of a subagent's turn, which only closes that subagent's dialogs. False for any other
 * observation.
 */
function observeSubagentTurn(step: Step, observation: Observation, actor: string): boolean {
  if (actor === MAIN || !["prompt", "interrupted", "turn_ended", "turn_failed", "ended"].includes(observation.kind))
    return false;
  closeDialogs(step, (open) => open.actor === actor);
  return true;
}

/** Applies what a work machine saw. A `late` one is older than a report that came directly, and cannot undo it. */
export function observe(step: Step, observation: Observation, late: boolean): void {
  const { facts } = step;
  const actor = observation.actor ?? MAIN;
  facts.watched = true;
  facts.hooked ||= !NOT_FROM_HOOKS.has(observation.kind);
  facts.attended = facts.everInterrupted || (observation.attended ?? facts.attended);
  if (!facts.projectDeclared) facts.project = observation.project ?? facts.project;
  facts.branch = observation.branch ?? facts.branch;
  if (observation.helper !== undefined) {
    // A helper that outlives its parent's call begins an episode as an ordinary session.
    if (facts.helper && !observation.helper && facts.shown) facts.shown.serial = -1;
    facts.helper = observation.helper || undefined;
  }
  if (observeSubagentTurn(step, observation, actor)) return;
  facts.folder = observation.folder ?? facts.folder;
  facts.resume = observation.resume ?? facts.resume;
  offerTitle(facts, "agent", observation.ownTitle);
  offerTitle(facts, "person", observation.givenTitle);

  switch (observation.kind) {
    case "prompt":
      if (!observation.automatic) offerTitle(facts, "prompt", observation.task);
      if (!late) beginTurn(step, observation);
      else if (!observation.automatic) {
        facts.task ??= observation.task ?? null;
        dropEarlierQuestion(step);
      }
      break;
    case "activity":
      seeActivity(step, observation, late);
      break;
    case "blocked":
      // The main agent's later report shows that it got past this dialog.
      if (late && actor === MAIN) break;
      if (facts.turn === "none" || (actor === MAIN && !observation.echo)) beBusy(step);
      if (!facts.ended) openDialog(step, observation);
      break;
    case "unblocked":
      answerDialog(step, observation);
      break;
    case "interrupted":
      if (!late) interrupt(step);
      break;
    case "task_started":
      startTask(step, observation.background);
      break;
    case "task_ended":
      endTask(step, observation.id);
      break;
    case "turn_ended":
      if (!late) endTurn(step, observation);
      break;
    case "turn_failed":
      if (!late) failTurn(step, observation);
      break;
    case "ended":
      if (!late || facts.turn !== "busy") endSession(step, observation, late);
      break;
    case "declared": {
      const speaker = observation.declaration.subagent ?? actor;
      if (late && speaker === MAIN) recordReport(step, "late", observation.declaration);
      else declare(step, observation.declaration, speaker);
      break;
    }
    case "run_started":
      startRun(step, observation);
      break;
    case "run_ended":
      endRun(step, observation);
      break;
  }
}
