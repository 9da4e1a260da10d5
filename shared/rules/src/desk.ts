import { cutText, type DeskAlert, oneLine } from "@agentbeacon/contract";
import { alertText, alertTitle } from "./alert-wording.ts";
import { allNews, type Facts, type Instant, type Shown } from "./facts.ts";
import type { Context } from "./step.ts";
import { titleOf } from "./titles.ts";

/** A notification is a few lines in a corner of the screen. */
const TEXT_CHARS = 200;
const TEXT_LINES = 3;

/** What a session has for the person's desktop. */
export interface DeskMatter extends Omit<DeskAlert, "silent" | "session"> {
  isQuestion: boolean;
  /** The phone has not been told yet, because the person is at the desk. */
  isHeld: boolean;
  since: Instant;
}

function matterOf(facts: Facts, shown: Shown, context: Context): DeskMatter {
  const type = shown.stale ? "stale" : shown.status;
  const title = titleOf(facts);
  const headline = alertTitle({ ...facts, title: undefined, task: null }, type);
  const lines = alertText({ facts, context }, shown).split("\n").map(oneLine).filter(Boolean);
  const joined = [...lines.slice(0, TEXT_LINES - 1), lines.slice(TEXT_LINES - 1).join(" ")].join("\n");
  const words = cutText(joined.trim(), TEXT_CHARS);
  return {
    id: `${facts.key} ${shown.serial ?? `episode ${shown.episode}`}`,
    title: oneLine(title ?? headline),
    text: title ? `${oneLine(headline)}\n${words}` : words,
    lasting: type === "needs_attention" || type === "failed",
    isQuestion: type === "needs_attention",
    isHeld: shown.held?.atDesk ?? false,
    since: shown.beganAt,
  };
}

/**
 * The session's alerts that have waited because the person was at the desk, and are not over. A question that newer
 * news only hides, such as one of two open dialogs, is still among them.
 */
export function deskMatters(facts: Facts, context: Context): DeskMatter[] {
  const { shown } = facts;
  if (!shown || shown.left || facts.mutedUntil) return [];
  const waited = allNews(facts).filter(({ waitedAtDesk, acknowledged }) => waitedAtDesk && !acknowledged);
  const hidden = waited
    .filter(({ serial, status }) => serial !== shown.serial && status === "needs_attention")
    .map(({ serial, status, reason, message }) => ({ ...shown, serial, status, reason, message, stale: false }));
  const current = shown.held?.atDesk || waited.some(({ serial }) => serial === shown.serial) ? [shown] : [];
  return [...current, ...hidden].map((each) => matterOf(facts, each, context));
}
