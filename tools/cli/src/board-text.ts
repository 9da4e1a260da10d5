import {
  type AlertType,
  COLOURS,
  cutToFit,
  formatDuration,
  isOutcome,
  LABELS,
  oneLine,
  type Session,
} from "@agentbeacon/contract";
import stringWidth from "string-width";
import { columns } from "./columns.ts";
import { nameOf, SHAPES, typeOf } from "./session-text.ts";

/** From this width on, a session takes one line. Below it, what it says goes on a second. */
const ONE_LINE_FROM = 140;

/** On one line, this share of the width is kept for what a session says. */
const SAID_SHARE = 0.35;

const GAP = 2;
const INDENT = "  ";

export const EMPTY_BOARD = "Nothing is running.";

/** Without a terminal nothing is cut, unless `COLUMNS` asks for it. */
export function screenWidth(): number {
  return process.stdout.columns || Math.max(0, Math.floor(Number(process.env.COLUMNS))) || Number.POSITIVE_INFINITY;
}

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

/** A line as the several that a terminal breaks it into. */
export function wrap(line: string, width: number): string[] {
  const lines = [""];
  for (const { segment } of new Intl.Segmenter().segment(line)) {
    const last = lines.pop() ?? "";
    lines.push(...(stringWidth(last + segment) > width ? [last, segment] : [last + segment]));
  }
  return lines;
}

function labelOf(session: Session): string {
  return `${LABELS[typeOf(session)]}${session.acknowledged ? " (seen)" : ""}${session.mutedUntil ? " (muted)" : ""}`;
}

/** Only while the session itself waits. Beside a dialog, a subagent's deadline would read as the dialog's. */
function countdown({ wait, status }: Session, now: number): string | null {
  if (!wait || isOutcome(status)) return null;
  const left = Date.parse(wait.deadline) - now;
  return left > 0 ? `${formatDuration(left)} left` : "overdue";
}

/** What a session says. A message that ends in a question and is too long loses its start rather than that question. */
function saidBy(session: Session, now: number, width: number): string {
  const { message, task, reason } = session;
  const latest = task && !oneLine(task).startsWith(nameOf(session).replace(/…$/, "")) ? task : null;
  const parts = [countdown(session, now), ...(message ?? latest ?? "").split("\n")];
  const said = parts.flatMap((part) => oneLine(part ?? "") || []).join(" · ");
  if (reason !== "question" || stringWidth(said) <= width) return fit(said, width);
  const question = message?.split(/(?<=[.!?])\s+|(?<=[。！？\n])/).findLast((sentence) => /[?？؟]/.test(sentence));
  const start = question ? said.lastIndexOf(oneLine(question)) : 0;
  return fit(start > 0 ? `… ${said.slice(start)}` : said, width);
}

/** The project gives way to the branch, which is what tells two sessions of one project apart. */
function placeOf({ project, branch }: Session, width: number): string {
  if (!project || !branch) return fit(oneLine(project ?? branch ?? ""), width);
  const rest = ` · ${oneLine(branch)}`;
  return fit(fit(oneLine(project), Math.max(Math.floor(width / 3), width - stringWidth(rest))) + rest, width);
}

/** Narrows the columns until together they fit `room`, always the one that is widest for its weight. */
function shareOut(room: number, wanted: number[], weights: number[]): number[] {
  const widths = [...wanted];
  for (let over = widths.reduce((sum, width) => sum + width, 0) - Math.max(0, room); over > 0; over--) {
    const loads = widths.map((width, index) => width / (weights[index] ?? 1));
    const index = loads.indexOf(Math.max(...loads));
    widths[index] = (widths[index] ?? 0) - 1;
  }
  return widths;
}

export interface Layout {
  now: number;
  width: number;
  /** By key, what to type for each session. Without it, no id is shown. */
  ids?: ReadonlyMap<string, string>;
}

/** For each session its line and, on a narrow screen, perhaps a second. The first makes sense alone. */
export function boardRows(sessions: readonly Session[], { now, width, ids }: Layout): string[][] {
  const isNarrow = width < ONE_LINE_FROM;
  const oneMachine = sessions.every(({ machine }) => machine === sessions[0]?.machine);
  const whoOf = ({ agent, machine }: Session): string =>
    oneLine(oneMachine ? agent : isNarrow ? machine : `${agent} on ${machine}`);
  const ageOf = ({ since }: Session): string => formatDuration(now - Date.parse(since));
  const idOf = ({ key }: Session): string => ids?.get(key) ?? "";
  const widest = (cell: (session: Session) => string): number =>
    sessions.reduce((most, session) => Math.max(most, stringWidth(cell(session))), 0);

  const fixed = [ageOf, ...(isNarrow ? [] : [labelOf]), ...(ids ? [idOf] : [])].map((cell) => widest(cell) + GAP);
  const forCells = isNarrow ? width : Math.floor(width * (1 - SAID_SHARE));
  const room = fixed.reduce((left, each) => left - each, forCells - INDENT.length - 2 * GAP);
  const wanted = [nameOf, (session: Session) => placeOf(session, Number.POSITIVE_INFINITY), whoOf].map(widest);
  const [name = 0, place = 0, who = 0] = shareOut(room, wanted, [5, 4, 4]);

  const heads = columns(
    sessions.map((session) => [
      `${SHAPES[typeOf(session)]} ${fit(nameOf(session), name)}`,
      ...(isNarrow ? [] : [labelOf(session)]),
      ageOf(session),
      ...(place > 0 ? [placeOf(session, place)] : []),
      fit(whoOf(session), who),
      ...(ids ? [idOf(session)] : []),
    ]),
  );
  const headWidth = heads.reduce((most, head) => Math.max(most, stringWidth(head)), 0) + GAP;

  return sessions.map((session, index) => {
    const head = heads[index] ?? "";
    const lead = isNarrow ? `${INDENT}${labelOf(session)}: ` : head + " ".repeat(headWidth - stringWidth(head));
    const said = saidBy(session, now, width - stringWidth(lead));
    const last = said ? lead + said : lead.replace(isNarrow ? /: $/ : / +$/, "");
    // Most sessions are at work and say nothing, which their shape tells well enough.
    const second = said || labelOf(session) !== LABELS.working ? [last] : [];
    const [first = "", ...rest] = (isNarrow ? [head, ...second] : [last]).map((line) => fit(line, width));
    if (session.acknowledged || session.stale) return [first, ...rest].map((line) => paint(line, "stale"));
    const title = `${SHAPES[session.status]} ${fit(nameOf(session), name)}`;
    return [paint(first.slice(0, title.length), session.status) + first.slice(title.length), ...rest];
  });
}
