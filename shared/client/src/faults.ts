// What to tell the person when a call does not get a gateway's answer.
import type { IncomingMessage } from "node:http";
import { messageOf, UserError } from "@agentbeacon/contract";

/** Where a call went. */
export interface Attempt {
  url: string;
  proxy?: string;
}

const through = ({ proxy }: Attempt): string => (proxy ? ` through the proxy ${proxy}` : "");

const orPastProxy = ({ url, proxy }: Attempt): string =>
  proxy ? ` If the gateway needs no proxy, add ${new URL(url).hostname} to NO_PROXY.` : "";

export function unreachable(attempt: Attempt, error: unknown): UserError {
  const isLate = error instanceof Error && ["AbortError", "TimeoutError"].includes(error.name);
  return new UserError(
    `cannot reach the gateway at ${attempt.url}${through(attempt)} (${isLate ? "no answer in time" : messageOf(error)}).\n` +
      `Check that \`agentbeacon serve\` runs there, and that this machine can reach it.${orPastProxy(attempt)}`,
    "unreachable",
    { cause: error },
  );
}

function whyNotAGateway(attempt: Attempt, { statusCode, headers }: IncomingMessage): string {
  // https://developers.cloudflare.com/cloudflare-challenges/challenge-types/challenge-pages/detect-response
  if (headers["cf-mitigated"] === "challenge") {
    return (
      `Cloudflare answered for ${attempt.url} with a challenge, which only a browser can pass.\n` +
      "In Cloudflare's dashboard, Security Events names the feature. Turn off Bot Fight Mode or Under Attack Mode, " +
      "or add a rule that skips the challenge for this hostname."
    );
  }
  // tinyproxy answers a wrong password with 401.
  if (attempt.proxy && (statusCode === 407 || (statusCode === 401 && /proxy/i.test(String(headers.server))))) {
    return (
      `the proxy ${attempt.proxy} wants a user and password, or refused them.\n` +
      `Give them in its variable, as http://user:password@host:port.${orPastProxy(attempt)}`
    );
  }
  return (
    `${attempt.url} answered HTTP ${statusCode}${through(attempt)}, but not as a gateway does.\n` +
    `Check the address, and any proxy or access rule in front of it.${orPastProxy(attempt)}`
  );
}

export function notAGateway(attempt: Attempt, response: IncomingMessage): UserError {
  return new UserError(whyNotAGateway(attempt, response), "unreachable");
}
