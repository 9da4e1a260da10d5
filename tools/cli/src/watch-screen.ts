import { isOutcome, LABELS, type Session } from "@agentbeacon/contract";
import { boardRows, EMPTY_BOARD, fit, paint } from "./board-text.ts";
import { SHAPES } from "./session-text.ts";
import { countsOf } from "./status-line.ts";

export interface View {
  sessions: readonly Session[];
  now: number;
  width: number;
  warning?: string;
  /** Whether the board can be trusted to be whole. */
  live: boolean;
}

export interface Window extends View {
  height: number;
  /** The index of the session that keys apply to. */
  chosen?: number;
  /** The lines at the bottom: the keys, or what the last one did. */
  footer: string[];
}

const CURSOR = "› ";

function warningLines({ warning, width }: View): string[] {
  return warning ? [paint(fit(warning, width), "failed")] : [];
}

/** The board for a file or a pipe. */
export function plainLines(view: View): string[] {
  const empty = view.sessions.length === 0 && view.live ? [EMPTY_BOARD] : [];
  return [...warningLines(view), ...boardRows(view.sessions, view).flat(), ...empty];
}

/** The counts, which also say what the shapes mean. */
function heading({ sessions, width, live }: View): string {
  if (sessions.length === 0) return live ? fit(EMPTY_BOARD, width) : "";
  const counts = countsOf(sessions).map(([type, count]) => `${SHAPES[type]} ${LABELS[type]}: ${count}`);
  return fit(counts.join("   ") || "All seen.", width);
}

/**
 * The rows that fit `room`. Second lines go first, from the least urgent up, but those of the chosen session and of
 * what needs the person stay. Then the list scrolls.
 */
function fitted(rows: string[][], { sessions, chosen = 0 }: Window, room: number): string[] {
  let over = rows.flat().length - room;
  const kept = rows.map((row) => [...row]);
  for (const [index, { status, acknowledged }] of [...sessions.entries()].reverse()) {
    const asks = isOutcome(status) && status !== "completed" && !acknowledged;
    if (over > 0 && index !== chosen && !asks) over -= kept[index]?.splice(1).length ?? 0;
  }
  if (over <= 0) return kept.flat();
  let [from, to, left] = [chosen, chosen + 1, room - 1 - (kept[chosen]?.length ?? 0)];
  const takes = (row: string[] | undefined): boolean => {
    if (!row || row.length > left) return false;
    left -= row.length;
    return true;
  };
  while (takes(kept[from - 1])) from--;
  while (takes(kept[to])) to++;
  const hidden = [from > 0 && `${from} above`, to < kept.length && `+${kept.length - to} more`].filter(Boolean);
  return [...kept.slice(from, to).flat(), `  ${hidden.join(", ")}`].slice(0, Math.max(0, room));
}

/** The whole screen, with no line too wide and no more lines than fit. */
export function screenLines(window: Window): string[] {
  const { sessions, now, width, height, chosen, footer } = window;
  const rows = boardRows(sessions, { now, width: width - CURSOR.length }).map((row, index) =>
    row.map((line, at) => (index === chosen && at === 0 ? CURSOR : " ".repeat(CURSOR.length)) + line),
  );
  const top = [...warningLines(window), heading(window)];
  const room = height - top.length - footer.length;
  const body = fitted(rows, window, room);
  const gap = Array.from({ length: Math.max(0, room - body.length) }, () => "");
  return [...top, ...gap.splice(0, 1), ...body, ...gap, ...footer].slice(0, height);
}
