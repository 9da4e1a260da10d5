import { ALERT_TYPES, type AlertType } from "@agentbeacon/contract";
import type { ResultSummary } from "../../providers/provider.ts";
import type { Database } from "../../store/database.ts";
import { loadAlert } from "../../store/outbox.ts";
import type { Offer } from "./line.ts";

/** About as many lines as an opened notification shows. */
const NAMED = 6;

const COUNTED_AS: Partial<Record<AlertType, string>> = { completed: "finished", stale: "went quiet" };

/** One notification for several results, such as "2 failed, 41 finished". It names the newest, failures first. */
export function summaryOf(database: Database, offers: Offer[], silent: boolean): ResultSummary {
  const groups = ALERT_TYPES.map((type) => ({ type, those: offers.filter((offer) => offer.type === type) })).filter(
    ({ those }) => those.length > 0,
  );
  const named = groups.flatMap(({ those }) => those.sort((a, b) => b.seq - a.seq).slice(0, NAMED)).slice(0, NAMED);
  const titles = new Set(named.flatMap((offer) => loadAlert(database, offer)?.title ?? []));
  const more = offers.length - titles.size;
  return {
    type: groups[0]?.type ?? "completed",
    title: groups.map(({ type, those }) => `${those.length} ${COUNTED_AS[type] ?? type}`).join(", "),
    text: [...titles, ...(more > 0 ? [`and ${more} more`] : [])].join("\n"),
    silent,
  };
}
