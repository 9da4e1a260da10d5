import { type AlertType, formatDuration, LABELS, oneLine, plainText, type Session } from "@agentbeacon/contract";
import { reasonText } from "@agentbeacon/contract/wording";

/** Each status has a shape, so that it can be told apart without colour. */
export const SHAPES: Readonly<Record<AlertType, string>> = {
  needs_attention: "!",
  failed: "✗",
  completed: "✓",
  working: "∿",
  waiting: "◷",
  stale: "…",
};

const LABEL_WIDTH = 8;

export const typeOf = ({ stale, status }: Session): AlertType => (stale ? "stale" : status);

/** What leads wherever a session is shown. A gateway of the first release gives no title. */
export function nameOf({ title, task, project, agent }: Session): string {
  return oneLine(title ?? task ?? project ?? agent);
}

function labelled(fields: Record<string, string | null | undefined | false>): string[] {
  return Object.entries(fields).flatMap(([label, text]) =>
    text
      ? plainText(text)
          .split("\n")
          .map((line, index) => `  ${(index > 0 ? "" : label).padEnd(LABEL_WIDTH)}${line}`.trimEnd())
      : [],
  );
}

/** Where a session is, and the command that reopens it. */
export function placeLines({ machine, folder, resume }: Session): string[] {
  return labelled({ folder: folder && `${folder} on ${machine}`, resume });
}

/** All that is known of one session, with nothing cut. */
export function detailLines(session: Session, now: number): string[] {
  const { key, reason, since, acknowledged, mutedUntil, ended, project, branch, task, message, wait } = session;
  const marks = [acknowledged && "seen", mutedUntil && "muted", ended && "ended"].filter(Boolean);
  const left = wait ? Date.parse(wait.deadline) - now : 0;
  const due = left > 0 ? `is due in ${formatDuration(left)}` : "is overdue";
  const state = [LABELS[typeOf(session)], reason && reasonText(reason)].filter(Boolean).join(" · ");
  return [
    `${SHAPES[typeOf(session)]} ${nameOf(session)}`,
    ...labelled({
      status: [`${state}, for ${formatDuration(now - Date.parse(since))}`, ...marks].join(", "),
      says: message,
      task: task !== nameOf(session) && task,
      wait: wait && `"${wait.id}" ${due}. Then: ${wait.next}`,
      project: [project, branch].filter(Boolean).join(" · "),
      key,
    }),
    ...placeLines(session),
  ];
}
