import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { codeOf, messageOf } from "@agentbeacon/contract";
import type { TimeSource } from "./clock.ts";
import { scrub } from "./log.ts";

const ANSWER_WITHIN_MS = 8000;
const BODY_CHARS = 1000;

export interface OutgoingRequest {
  url: URL;
  method: "GET" | "POST" | "DELETE";
  headers?: Record<string, string>;
  body?: string;
}

export type Outcome =
  /** `body` is the start of the answer's body, and is read only when the status is no success. */
  | { status: number; headers: IncomingHttpHeaders; body: string }
  /** `error` is a system's code where there is one, and holds no secret. */
  | { error: string; timedOut: boolean };

/** One request from the gateway to an outside service. It never throws, and follows no redirect. */
export async function send(
  { url, method, headers, body }: OutgoingRequest,
  time: TimeSource,
  signal: AbortSignal,
): Promise<Outcome> {
  // Not fetch: it would cost an idle gateway a fifth more memory, and it refuses a password in a URL.
  const request = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  return new Promise((resolve) => {
    const call = request(url, { method, headers: { "user-agent": "AgentBeacon", ...headers }, signal });
    let answer: Outcome | undefined;
    const cancel = time.after(ANSWER_WITHIN_MS, () => {
      resolve(answer ?? { error: `no answer within ${ANSWER_WITHIN_MS / 1000} s`, timedOut: true });
      call.destroy();
    });
    call.on("close", cancel);
    call.on("error", (error) =>
      resolve(answer ?? { error: codeOf(error) ?? scrub(messageOf(error)), timedOut: false }),
    );
    call.on("response", (response) => {
      const received = { status: response.statusCode ?? 0, headers: response.headers, body: "" };
      answer = received;
      if (received.status < 300) resolve(received);
      response.setEncoding("utf8").on("data", (chunk: string) => {
        if (received.body.length < BODY_CHARS) received.body += chunk;
      });
      response.on("close", () => resolve(received));
    });
    call.end(body);
  });
}
