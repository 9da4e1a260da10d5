import { hostname } from "node:os";
import { findConnection, readSavedConnection, saveConnection } from "#client";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { hashToken, issueToken, loadTokens } from "../store/tokens.ts";

function machineName(): string {
  return hostname().match(/[A-Za-z0-9][\w-]{0,62}/)?.[0] ?? "gateway";
}

/**
 * If the gateway has no token, makes one for its own machine. Returns a function to call with the gateway's address
 * once it listens: that saves the address for the commands on this machine, and returns whether they now reach this
 * gateway. A saved connection to another gateway is left alone.
 */
export function ensureFirstToken(database: Database, { home, tokens }: Settings): (url: string) => boolean {
  const saved = findConnection({ AGENTBEACON_HOME: home });
  const stored = loadTokens(database);
  const name = machineName();
  const isOurs = (secret: string): boolean =>
    stored.some(({ hash }) => hash === hashToken(secret).toString("hex")) ||
    tokens.some((token) => token.secret === secret);
  const first =
    stored.length + tokens.length === 0
      ? issueToken(database, { name, kind: "machine", parent: null, createdAt: Date.now() })
      : (tokens.find((token) => token.name === name) ?? tokens[0])?.secret;

  const isLocal = saved && URL.parse(saved.url)?.hostname === "127.0.0.1";
  const token = saved && isOurs(saved.token) ? saved.token : !saved || isLocal ? first : undefined;
  if (!token) return () => false;
  // Save a new token at once, with a placeholder address: its secret is known only now, and the start may yet fail on a
  // port that is in use.
  const save = (url: string): void => saveConnection(home, { headers: {}, ...readSavedConnection(home), url, token });
  if (token !== saved?.token) save("http://127.0.0.1");
  return (url) => {
    if (!saved || isLocal) save(url);
    return true;
  };
}
