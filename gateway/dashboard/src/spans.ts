import type { AlertType, Lane, LanesPage, LanesQuery, Span } from "@agentbeacon/contract";
import { get } from "./api.ts";

export const isResult = (type: AlertType): boolean => type === "completed" || type === "failed";

export function timeIn(spans: Span[], type: AlertType): number {
  return spans.reduce((sum, [began, ended, other]) => sum + (other === type ? ended - began : 0), 0);
}

/** The gateway gives an episode in pieces, cut at each midnight UTC. This makes one span of each, the latest first. */
function joined(pieces: Span[]): Span[] {
  const spans = new Map<number, Span>();
  for (const [began, ended, type, episode] of pieces) {
    const [first = began, last = ended] = spans.get(episode) ?? [];
    spans.set(episode, [Math.min(first, began), Math.max(last, ended), type, episode]);
  }
  return [...spans.values()].sort((a, b) => b[3] - a[3]);
}

/** Day and the timeline both take their figures from here. `whole` is false if there were more than `pages`. */
export async function loadLanes(query: LanesQuery, pages = Infinity): Promise<{ lanes: Lane[]; whole: boolean }> {
  const lanes = new Map<string, Lane>();
  let before: string | null = null;
  let left = pages;
  do {
    const page: LanesPage = await get("history/lanes", { ...query, before });
    for (const lane of page.lanes) {
      lanes.set(lane.key, { ...lane, spans: joined([...lane.spans, ...(lanes.get(lane.key)?.spans ?? [])]) });
    }
    before = page.next;
  } while (before && --left > 0);
  return { lanes: [...lanes.values()], whole: !before };
}
