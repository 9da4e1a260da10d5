import { cutText, isOutcome, LABELS, type Observation, oneLine } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { type NumberedEntry, sessionOf } from "../../spool/entry.ts";
import { openQuestions } from "../open-questions.ts";
import type { DesktopNotification } from "./notifier.ts";

/** Without the gateway there is no status, so this says only what was seen, and never that work went well. */
function headline(observation: Observation): string | undefined {
  if (observation.helper) return undefined;
  switch (observation.kind) {
    case "blocked":
      return LABELS.needs_attention;
    case "turn_failed":
      return LABELS.failed;
    case "turn_ended":
      return observation.background?.some(({ endless }) => !endless) ? undefined : "ended its turn";
    case "declared":
      return isOutcome(observation.declaration.status) && !observation.actor
        ? LABELS[observation.declaration.status]
        : undefined;
    case "ended":
      return observation.died || !observation.attended ? "has stopped" : undefined;
    case "run_ended":
      return observation.exitCode === 0 && observation.result?.outcome !== "failed" ? "has ended" : LABELS.failed;
    default:
      return undefined;
  }
}

function isPersonsAct({ kind, attended }: Observation): boolean {
  return kind === "prompt" || kind === "interrupted" || (kind === "ended" && attended === true);
}

/** For each session, its newest open dialog or else its first undelivered result that the person has not moved on from. */
export function undeliveredAlerts(entries: readonly NumberedEntry[]): NumberedEntry[] {
  const news = new Map<string, NumberedEntry>();
  for (const entry of entries) {
    const { observation } = entry;
    const session = sessionOf(observation);
    if (isPersonsAct(observation)) news.delete(session);
    if (observation.kind !== "blocked" && headline(observation) && !news.has(session)) news.set(session, entry);
  }
  for (const entry of openQuestions(entries)) {
    if (entry.observation.kind === "blocked") news.set(sessionOf(entry.observation), entry);
  }
  return [...news.values()];
}

export function notificationOf(observation: Observation): DesktopNotification {
  const said =
    observation.kind === "declared"
      ? observation.declaration
      : observation.kind === "run_ended"
        ? observation.result
        : observation;
  const words = said && "message" in said ? said.message : undefined;
  const reason = observation.kind === "blocked" ? observation.reason : null;
  const message = words ? `${cutText(oneLine(withoutMarkdown(words, reason)), 200)}\n` : "";
  return {
    title: [`${observation.agent} ${headline(observation)}`, observation.project].filter(Boolean).join(" · "),
    text: `${message}The AgentBeacon gateway cannot be reached. Run agentbeacon doctor.`,
  };
}
