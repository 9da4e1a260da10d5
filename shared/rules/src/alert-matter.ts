import type { AlertType } from "@agentbeacon/contract";
import { allNews, type Facts } from "./facts.ts";

/** What an alert was raised for. */
export interface AlertMatter {
  type: AlertType;
  episode: number;
  /** The serial of its news. Null if it has none, or if the first release stored it. */
  serial: number | null;
}

/**
 * What has become of an alert's matter.
 * - `open`: the person has yet to see it.
 * - `over`: they have acknowledged it, or it is a question that is no longer asked.
 * - `past`: it is a result that nobody acknowledged, and the session has moved on.
 *
 * A question that newer news only hides, such as one of two open dialogs, is still open. It does not alert a second
 * time when it shows again, so its first alert must ring.
 */
export function stateOfMatter(
  facts: Facts | undefined,
  { type, episode, serial }: AlertMatter,
): "open" | "over" | "past" {
  if (!facts?.shown) return type === "needs_attention" ? "over" : "past";
  const { shown } = facts;
  const isShown = shown.episode === episode && (serial === null || serial === shown.serial);
  // An alert with no serial whose episode has ended may be about any news that has alerted and is now hidden.
  const news = allNews(facts).find((each) =>
    serial === null && !isShown
      ? each.status === type && each.told && each.serial !== shown.serial
      : each.serial === (serial ?? shown.serial),
  );
  if (news?.acknowledged || (isShown && shown.acknowledgedAt !== null)) return "over";
  if (type === "needs_attention") return news ? "open" : "over";
  return (news || isShown) && !shown.left ? "open" : "past";
}
