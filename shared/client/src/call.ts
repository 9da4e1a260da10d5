import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { type ApiError, messageOf, UserError } from "@agentbeacon/contract";
import { unlessGone } from "#files";
import type { Connection } from "./connection.ts";

/** Resolving a wait needs no token. */
export interface Target extends Partial<Connection> {
  url: string;
  /** A file of authorities to trust, as `NODE_EXTRA_CA_CERTS` names one. Node reads that variable only as it starts. */
  extraCertificates?: string;
}

export interface Call {
  /** With a body it is a POST, without one a GET. */
  body?: unknown;
  /** Ends the call. The default allows 10 s. */
  signal?: AbortSignal;
}

function unreachable({ url }: Target, error: unknown): UserError {
  const cause = error instanceof Error && error.name === "AbortError" ? "no answer in time" : messageOf(error);
  const advice = "Check that `agentbeacon serve` runs there, and that this machine can reach it.";
  return new UserError(`cannot reach the gateway at ${url} (${cause}).\n${advice}`, "unreachable", { cause: error });
}

function notAGateway({ url }: Target, { statusCode }: IncomingMessage): UserError {
  const advice = "Check the address, and any proxy or access rule in front of it.";
  return new UserError(`${url} answered HTTP ${statusCode}, but not as a gateway does.\n${advice}`, "unreachable");
}

async function readJson<T>(target: Target, response: IncomingMessage): Promise<T> {
  const body = await text(response).catch((error: unknown) => {
    throw unreachable(target, error);
  });
  try {
    return JSON.parse(body);
  } catch {
    throw notAGateway(target, response);
  }
}

async function authoritiesOf({ url, extraCertificates: file }: Target): Promise<string[] | undefined> {
  if (!url.startsWith("https:") || !file || file === process.env.NODE_EXTRA_CA_CERTS) return undefined;
  const extra = [file, process.env.NODE_EXTRA_CA_CERTS].map(
    (path) => path && unlessGone(() => readFileSync(path, "utf8")),
  );
  return [...(await import("node:tls")).rootCertificates, ...extra.flatMap((pem) => pem || [])];
}

/** The response of a call that succeeded, unread. Anything else is a UserError with the gateway's code, or `unreachable`. */
export async function openGateway(target: Target, path: string, call: Call = {}): Promise<IncomingMessage> {
  // Not fetch: loading it costs a short-lived process more than the whole call.
  const { request } = target.url.startsWith("https:") ? await import("node:https") : await import("node:http");
  const headers = {
    ...target.headers,
    ...(target.token && { authorization: `Bearer ${target.token}` }),
    ...(call.body !== undefined && { "content-type": "application/json" }),
  };
  const method = call.body === undefined ? "GET" : "POST";
  const ca = await authoritiesOf(target);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(target.url + path, { method, headers, ca, signal: call.signal ?? AbortSignal.timeout(10_000) }, resolve)
      .on("error", reject)
      .end(JSON.stringify(call.body));
  }).catch((error: unknown) => {
    throw unreachable(target, error);
  });
  if (Math.floor((response.statusCode ?? 0) / 100) === 2) return response;

  const error = (await readJson<{ error?: Partial<ApiError> } | null>(target, response))?.error;
  if (error?.code === "unauthorized") {
    throw new UserError(
      `the gateway at ${target.url} refused this machine's token.\nMake a new one there with \`agentbeacon token add NAME\`.`,
      error.code,
    );
  }
  throw error?.message ? new UserError(error.message, error.code ?? "unreachable") : notAGateway(target, response);
}

export async function callGateway<T>(target: Target, path: string, call: Call = {}): Promise<T> {
  return readJson<T>(target, await openGateway(target, path, call));
}
