import { type ApiError, type HistoryPage, UserError } from "@agentbeacon/contract";

const ANSWER_WITHIN_MS = 15_000;

type Query = Record<string, string | number | null | undefined>;

export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** Paths are relative, so the page also works under a proxy's prefix. A refusal is thrown with the gateway's code. */
async function call<T>(path: string, init: RequestInit): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), ANSWER_WITHIN_MS);
  let response: Response;
  let body: T & { error?: ApiError };
  try {
    response = await fetch(`api/v1/${path}`, { ...init, cache: "no-store", signal: late.signal });
    body = await response.json();
  } catch (cause) {
    throw new Error("The gateway did not answer. Check that it runs, and that this device can reach it.", { cause });
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return body;
  const message = body.error?.message ?? `the gateway answered HTTP ${response.status}.`;
  throw new UserError(message.charAt(0).toUpperCase() + message.slice(1), body.error?.code ?? "unreachable");
}

export function get<T>(path: string, query: Query = {}): Promise<T> {
  return call(path + queryString(query), {});
}

export function post<T>(path: string, body: object = {}, init: RequestInit = {}): Promise<T> {
  const headers = { "content-type": "application/json" };
  return call(path, { ...init, method: "POST", headers, body: JSON.stringify(body) });
}

/** The gateway answers a long search in short pages. This fetches them until there are enough events, or no more. */
export async function getEvents(query: Query, wanted: number, isWanted: () => boolean): Promise<HistoryPage> {
  const page = await get<HistoryPage>("events", query);
  while (page.next !== null && page.events.length < wanted && isWanted()) {
    const { events, next } = await get<HistoryPage>("events", { ...query, before: page.next });
    page.events.push(...events);
    page.next = next;
  }
  return page;
}
