import { type AlertType, type HistoryEvent, isOutcome, normaliseStatus } from "@agentbeacon/contract";
import { eventsOf, type Query } from "./pages.ts";

/** How a session's work came out. It is made from events alone, which every gateway serves. */
export interface Summary extends Pick<HistoryEvent, "key" | "machine" | "agent" | "project" | "reason" | "message"> {
  title: string | null;
  /** `closed`: the person closed it before it had a result. */
  outcome: AlertType | "closed";
  /** When it came to this outcome. */
  at: string;
  /** From when the work began until its outcome, or until now, without the time between a result and the next work. */
  ms: number;
  cost: string | null;
}

/** `run` ends its result's message with this line. */
const COST_LINE = /(?:^|\n)Cost: ((?:under )?\$[\d.]+|[\d,]+ tokens in, [\d,]+ out)$/;

/** Whether there is no work under way after this event. A run with a cost is over, whatever it asks. */
function isEnd({ type, status, message }: HistoryEvent): boolean {
  if (type !== "status") return type === "left";
  return status === "completed" || status === "failed" || COST_LINE.test(message ?? "");
}

/** What each of a session's runs cost. A result that other news hid shows again, but is paid for once. */
function costsOf(statuses: HistoryEvent[]): string[] {
  const counted = new Set<string | null>();
  return statuses.flatMap(({ status, message }) => {
    if (status === "working") counted.clear();
    if (counted.has(message)) return [];
    counted.add(message);
    return COST_LINE.exec(message ?? "")?.[1] ?? [];
  });
}

/** A session that was run several times has a cost for each. They are all in dollars, or all in tokens. */
function totalCost(costs: string[]): string | null {
  const [first = null] = costs;
  if (costs.length <= 1) return first;
  const numbers = costs.map((cost) =>
    cost.startsWith("under") ? [] : (cost.replaceAll(",", "").match(/[\d.]+/g) ?? []),
  );
  const sum = (index: number): number => numbers.reduce((total, each) => total + Number(each[index] ?? 0), 0);
  if (!first?.includes("$")) return `${sum(0).toLocaleString("en")} tokens in, ${sum(1).toLocaleString("en")} out`;
  return sum(0) > 0 ? `$${sum(0).toFixed(2)}` : first;
}

/** A session's events, newest first, back to the beginning of the work that was under way at `since`. */
async function workOf(key: string, { since = "", until }: Query): Promise<HistoryEvent[]> {
  const events: HistoryEvent[] = [];
  let hasStatus = false;
  for await (const event of eventsOf({ key, until })) {
    if (hasStatus && event.at < since && (isEnd(event) || event.reason === "question")) break;
    hasStatus ||= event.type === "status";
    events.push(event);
  }
  return events;
}

function summaryOf(events: HistoryEvent[], now: number): Summary | null {
  const steps = events.filter(({ type }) => type === "status" || type === "left");
  const statuses = steps.filter(({ type }) => type === "status");
  const [last] = statuses;
  if (!last) return null;
  // A helper of another session is closed as it begins. Its result is its parent's.
  if (steps.length === 2 && steps[0]?.action === "closed" && steps[0].at === last.at) return null;

  const type = last.action === "stale" ? "stale" : last.status;
  const outcome = steps[0]?.action === "closed" && type !== "completed" && type !== "failed" ? "closed" : type;
  let ended = type === "stale" || isOutcome(type) ? Date.parse(last.at) : now;
  let ms = 0;
  for (const step of steps) {
    const began = Math.min(ended, Date.parse(step.at));
    if (!isEnd(step)) ms += ended - began;
    ended = began;
  }

  const { key, machine, agent, project, reason, at } = last;
  const said = events.find((event) => event === last || (event.action === "updated" && event.episode === last.episode));
  return {
    ...{ key, machine, agent, project, title: events[0]?.title ?? last.task, outcome, reason },
    message: said?.message?.replace(COST_LINE, "") || null,
    ...{ at, ms, cost: totalCost(costsOf(statuses)) },
  };
}

/** The sessions that have an event that matches, the latest first. `status` is matched with the outcome. */
export async function summariesOf(query: Query, limit: number): Promise<Summary[]> {
  const now = Math.min(Date.now(), query.until ? Date.parse(query.until) : Number.POSITIVE_INFINITY);
  const summaries: Summary[] = [];
  const seen = new Set<string>();
  const wanted = query.status && normaliseStatus(query.status);
  // These two outcomes are no event's status.
  const status = wanted === "closed" || wanted === "stale" ? undefined : query.status;
  for await (const { key, type } of eventsOf({ ...query, status })) {
    // Yesterday's result is no news because it was acknowledged, or left the board, today.
    const isTidying = (type === "ack" || type === "left") && !query.type && !query.action;
    if (isTidying || seen.has(key)) continue;
    seen.add(key);
    const summary = summaryOf(await workOf(key, query), now);
    if (summary && (!wanted || summary.outcome === wanted)) summaries.push(summary);
    if (summaries.length === limit) break;
  }
  return summaries;
}
