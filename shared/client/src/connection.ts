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

export const ANSWER_MODES = ["off", "dialogs", "all"] as const;

/** What may be answered from elsewhere. `dialogs`: permissions, questions and plans. `all`: also a typed reply. */
export type AnswerMode = (typeof ANSWER_MODES)[number];

/** What `connect` saves. No setting overrides the optional parts. */
export interface SavedConnection extends Connection {
  answers?: AnswerMode;
  /** The variables for a proxy and for certificates by which `connect` reached the gateway. */
  way?: Environment;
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

function readSaved(home: string): Partial<SavedConnection> {
  const path = connectionFile(home);
  const text = readTextFile(path) ?? "{}";
  try {
    return { ...JSON.parse(text) };
  } catch {
    // The parser's own message would quote the token.
    throw new UserError(`${path} is not valid JSON. Delete it, and run \`agentbeacon connect\` again.`);
  }
}

/** The connection as `connect` saved it, whatever the settings say. */
export function readSavedConnection(home: string): SavedConnection | null {
  const { url, token, headers = {}, answers, way } = readSaved(home);
  const mode = ANSWER_MODES.find((each) => each === answers);
  return url && token ? { url: gatewayUrl(url), token, headers, answers: mode, way } : null;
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

export function saveConnection(home: string, connection: SavedConnection): void {
  writeJson(connectionFile(home), { v: 1, ...connection }, { flush: true });
}

export function forgetConnection(home: string): void {
  rmSync(connectionFile(home), { force: true });
}
