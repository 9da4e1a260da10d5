import { formatDuration, LABELS, oneLine } from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { reasonText } from "@agentbeacon/contract/wording";
import { fit, paint } from "../board-text.ts";
import { columns } from "../columns.ts";
import { shortKeys } from "../find-session.ts";
import type { Summary } from "./summary.ts";

/** From this width on, there is also room for when it was, its project and its id. */
const WIDE = 120;
const PROJECT_WIDTH = 16;

const labelOf = (outcome: Summary["outcome"]): string => (outcome === "closed" ? outcome : LABELS[outcome]);

function shortCost(cost: string | null): string {
  const [, taken, given] = /([\d,]+) tokens in, ([\d,]+)/.exec(cost ?? "") ?? [];
  if (!taken || !given) return cost?.replace("under ", "<") ?? "";
  const tokens = Number(taken.replaceAll(",", "")) + Number(given.replaceAll(",", ""));
  return `${tokens.toLocaleString("en", { notation: "compact" })} tok`;
}

function why({ message, reason }: Summary): string {
  if (!message) return reason ? reasonText(reason) : "";
  // `run` puts this before the error itself, which would then be cut off.
  return oneLine(withoutMarkdown(message, reason).replace(/^It exited with code (\d+)\.\s+/, "Exit $1: "));
}

/** One line a session, the oldest outcome first. */
export function summaryLines(summaries: Summary[], width: number): string[] {
  const inOrder = summaries.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const hasCosts = summaries.some(({ cost }) => cost);
  const ids = shortKeys(summaries);
  const rows = inOrder.map((summary) => {
    const { key, agent, project, title, outcome, at, ms, cost } = summary;
    const more = [
      // Sweden writes local time as ISO does.
      new Date(at).toLocaleString("sv").slice(5, 16),
      fit(oneLine(project ?? ""), PROJECT_WIDTH),
      ids.get(key) ?? key,
    ];
    return [
      fit(oneLine(title ?? project ?? agent), Math.round(width * 0.28)),
      ...(width >= WIDE ? more : []),
      labelOf(outcome),
      formatDuration(ms),
      ...(hasCosts ? [shortCost(cost)] : []),
      fit(why(summary), width),
    ];
  });
  return columns(rows).map((line, index) => {
    const { outcome } = inOrder[index] as Summary;
    // Two spaces part the columns, and no cell holds two in a row.
    return fit(line, width).replace(`  ${labelOf(outcome)}  `, (label) =>
      paint(label, outcome === "closed" ? "stale" : outcome),
    );
  });
}
