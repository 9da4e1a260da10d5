import type { AlertType } from "@agentbeacon/contract";
import type { Facts } from "./facts.ts";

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
export function stateOfMatter(facts: Facts | undefined, matter: AlertMatter): "open" | "over" | "past" {
  const shown = facts?.shown?.episode === matter.episode ? facts.shown : null;
  const serial = matter.serial ?? shown?.serial;
  const news =
    facts && [...facts.blocks, ...facts.notices, facts.declared, facts.result].find((n) => n && n.serial === serial);
  if (news?.acknowledged || (shown && shown.acknowledgedAt !== null)) return "over";
  if (matter.type === "needs_attention") return news ? "open" : "over";
  return (news || shown) && !facts?.shown?.left ? "open" : "past";
}
