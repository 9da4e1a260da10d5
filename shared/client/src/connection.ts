import { rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder, readEnvironment, readTextFile } from "@agentbeacon/contract/home";
import { writeJson } from "#files";

/** How this machine reaches its gateway. */
export interface Connection {
  url: string;
  token: string;
  /** Sent with every request, such as Cloudflare Access's. */
  headers: Record<string, string>;
}

export function connectionFile(home: string): string {
  return join(home, "connection.json");
}

/** `pi.local:8787` and `http://pi.local:8787/` both mean `http://pi.local:8787`. */
export function gatewayUrl(text: string): string {
  const url = URL.parse(text.includes("://") ? text.trim() : `http://${text.trim()}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(`"${text}" is not a gateway's address. It looks like http://pi.local:8787.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function readSaved(home: string): Partial<Connection> {
  const path = connectionFile(home);
  const text = readTextFile(path) ?? "{}";
  try {
    return { ...JSON.parse(text) };
  } catch {
    // The parser's own message would quote the token.
    throw new UserError(`${path} is not valid JSON. Delete it, and run \`agentbeacon connect\` again.`);
  }
}

/**
 * The connection that `connect` saved, overridden by the `URL` and `TOKEN` settings. Null when this machine has no
 * gateway.
 */
export function findConnection(env: Environment = process.env): Connection | null {
  const settings = readEnvironment(env);
  const saved = readSaved(homeFolder(settings));
  const url = settings.AGENTBEACON_URL ?? saved.url;
  const token = settings.AGENTBEACON_TOKEN ?? saved.token;
  return url && token ? { url: gatewayUrl(url), token, headers: saved.headers ?? {} } : null;
}

export function requireConnection(env: Environment = process.env): Connection {
  const connection = findConnection(env);
  if (connection) return connection;
  throw new UserError(
    "this machine is not connected to a gateway.\n" +
      "Run `agentbeacon token add NAME` on the gateway, then the `agentbeacon connect` line that it prints here.",
  );
}

export function saveConnection(home: string, connection: Connection): void {
  writeJson(connectionFile(home), { v: 1, ...connection }, { flush: true });
}

export function forgetConnection(home: string): void {
  rmSync(connectionFile(home), { force: true });
}
