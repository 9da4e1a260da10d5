import { type Alert, type AlertAction, type Ask, cutText, isOutcome, oneLine } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { Button, Buttons } from "../../auth/buttons.ts";

/** What a phone shows of a notification that is expanded, on a narrow screen. */
const SHOWN = { rows: 10, columns: 40 };
const EXPLANATION_CHARS = 200;

/** A phone swaps such words, and a `>` between them, so its notification would show another command. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** What a notification leads to. With no address that a phone can reach, it leads to nothing. */
export interface Links {
  board?: string;
  /** It has a `text` if that must replace the alert's own, to show all that its Allow would allow. */
  of(alert: Alert): Partial<Pick<Alert, "link" | "actions" | "text">>;
}

/** A character outside ASCII counts as wide, and a tab as eight. */
function fitsNotification(text: string): boolean {
  if (RIGHT_TO_LEFT.test(text)) return false;
  const lines = text
    .replaceAll("\t", " ".repeat(8))
    .replace(/\P{ASCII}/gu, "  ")
    .split("\n");
  return lines.reduce((rows, line) => rows + Math.max(1, Math.ceil(line.length / SHOWN.columns)), 0) <= SHOWN.rows;
}

function answersTo(ask: Ask | undefined): { buttons: Button[]; text?: string } {
  if (ask?.kind !== "permission" && ask?.kind !== "plan") return { buttons: [] };
  const deny: Button[] = ask.takes.includes("deny") ? [{ action: "deny", ask: ask.id }] : [];
  if (!ask.takes.includes("allow") || !fitsNotification(ask.text)) return { buttons: deny };
  const says = ask.explanation ? `\n\nIt says: ${cutText(oneLine(ask.explanation), EXPLANATION_CHARS)}` : "";
  return { buttons: [{ action: "allow", ask: ask.id }, ...deny], text: ask.text + says };
}

/** Without `findOpenAsk`, a notification has no Allow and no Deny. */
export function linksAt(
  address: string | null,
  secrets: Buttons,
  findOpenAsk?: (id: string) => Ask | undefined,
): Links {
  if (!address) return { of: () => ({}) };
  const board = `${address}/`;
  function actionOf(button: Button): AlertAction {
    const { action } = button;
    const secret = secrets.secretFor(button);
    const page = `${board}#/${action === "acknowledge" ? action : "answer"}/${secret}`;
    return { action, label: capital(action), url: `${board}api/v1/actions/${secret}`, page };
  }
  return {
    board,
    of({ session: { key, episode, status, stale, ask }, over }) {
      // A test alert has episode 0, and no session behind it.
      if (episode === 0) return { link: board };
      const link = `${board}#/session?${new URLSearchParams({ key })}`;
      if (over || !(stale || isOutcome(status))) return { link };
      // The ask is the one that the alert was raised for. So when an alert is sent again, it never turns into another.
      const { buttons, ...text } = answersTo(ask ? findOpenAsk?.(ask.id) : undefined);
      return { link, ...text, actions: [...buttons, { action: "acknowledge", episode } as const].map(actionOf) };
    },
  };
}
