import {
  type AlertType,
  COLOURS,
  cutToFit,
  formatDuration,
  LABELS,
  oneLine,
  type Session,
} from "@agentbeacon/contract";
import stringWidth from "string-width";
import { columns } from "./columns.ts";

/** Each status has a shape, so that it can be told apart without colour. */
const SHAPES: Readonly<Record<AlertType, string>> = {
  needs_attention: "▲",
  failed: "✗",
  completed: "✓",
  working: "●",
  waiting: "◔",
  stale: "○",
};

const PLACE_WIDTH = 32;

export const EMPTY_BOARD = "Nothing is running.";

export function paint(text: string, type: AlertType): string {
  if (!process.stdout.isTTY || !process.stdout.hasColors()) return text;
  const [red = 0, green = 0, blue = 0] = Buffer.from(COLOURS[type].slice(1), "hex");
  // Use the 256-colour palette rather than 24-bit colour, so that it also works in macOS's Terminal.
  const level = (value: number): number => Math.max(0, Math.round((value - 55) / 40));
  return `\x1b[38;5;${16 + 36 * level(red) + 6 * level(green) + level(blue)}m${text}\x1b[0m`;
}

export function fit(text: string, width: number): string {
  return cutToFit(text, width, stringWidth);
}

function countdown({ wait }: Session, now: number): string | null {
  const left = wait && Date.parse(wait.deadline) - now;
  return left === null ? null : left > 0 ? `${formatDuration(left)} left` : "overdue";
}

function cellsOf(session: Session, now: number): string[] {
  const { status, stale, acknowledged, mutedUntil, project, branch, message, task, since } = session;
  const type = stale ? "stale" : status;
  return [
    `${SHAPES[type]} ${LABELS[type]}${acknowledged ? " (seen)" : ""}${mutedUntil ? " (muted)" : ""}`,
    formatDuration(now - Date.parse(since)),
    fit(oneLine([project, branch].filter(Boolean).join(" · ")), PLACE_WIDTH),
    oneLine([countdown(session, now), message ?? task].filter(Boolean).join(" · ")),
  ];
}

/** Formats one line for each session. `name` gives the text of the column that identifies the session. */
export function boardLines(sessions: Session[], now: number, name: (session: Session) => string): string[] {
  const rows = sessions.map((session) => cellsOf(session, now).toSpliced(3, 0, oneLine(name(session))));
  const width = process.stdout.columns || Number.POSITIVE_INFINITY;
  return columns(rows).map((line, index) => {
    const { status, stale, acknowledged } = sessions[index] as Session;
    const label = rows[index]?.[0] ?? "";
    const fitted = fit(line, width);
    return acknowledged || stale ? paint(fitted, "stale") : fitted.replace(label, paint(label, status));
  });
}
