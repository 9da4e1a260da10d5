import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { type ApiError, UserError } from "@agentbeacon/contract";
import { type Attempt, notAGateway, unreachable } from "./faults.ts";
import { type Target, wayTo } from "./way.ts";

export type { Target };

export interface Call {
  /** With a body it is a POST, without one a GET. */
  body?: unknown;
  /** Ends the call. The default allows 10 s. */
  signal?: AbortSignal;
}

interface Answered extends Attempt {
  response: IncomingMessage;
}

async function readJson<T>(answered: Answered): Promise<T> {
  const body = await text(answered.response).catch((error: unknown) => {
    throw unreachable(answered, error);
  });
  try {
    return JSON.parse(body);
  } catch {
    throw notAGateway(answered, answered.response);
  }
}

async function send(
  target: Target,
  path: string,
  { body, signal = AbortSignal.timeout(10_000) }: Call,
): Promise<Answered> {
  const { url, token } = target;
  // Not fetch: loading it costs a short-lived process more than the whole call.
  const { request } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
  const { options, proxy } = await wayTo(target, { signal });
  const headers = {
    ...options.headers,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body !== undefined && { "content-type": "application/json" }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    // A request does not end on its signal while it still waits for a SOCKS proxy.
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    request(url + path, { ...options, method: body === undefined ? "GET" : "POST", headers, signal }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  }).catch((error: unknown) => {
    throw unreachable({ url, proxy }, error);
  });
  return { url, proxy, response };
}

async function open(target: Target, path: string, call: Call): Promise<Answered> {
  const answered = await send(target, path, call);
  if (Math.floor((answered.response.statusCode ?? 0) / 100) === 2) return answered;

  const error = (await readJson<{ error?: Partial<ApiError> } | null>(answered))?.error;
  if (error?.code === "unauthorized") {
    throw new UserError(
      `the gateway at ${target.url} refused this machine's token.\nMake a new one there with \`agentbeacon token add NAME\`.`,
      error.code,
    );
  }
  throw error?.message
    ? new UserError(error.message, error.code ?? "unreachable")
    : notAGateway(answered, answered.response);
}

/** The response of a call that succeeded, unread. Anything else is a UserError with the gateway's code, or `unreachable`. */
export async function openGateway(target: Target, path: string, call: Call = {}): Promise<IncomingMessage> {
  return (await open(target, path, call)).response;
}

export async function callGateway<T>(target: Target, path: string, call: Call = {}): Promise<T> {
  return readJson<T>(await open(target, path, call));
}
