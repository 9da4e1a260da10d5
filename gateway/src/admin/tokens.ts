import { type Grant, type Right, rightsOf, type TokenKind, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { addressForOthers, mqttAddress } from "../addresses.ts";
import { announceTokenChange } from "../auth/access.ts";
import { readSettings, type Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { openDatabase } from "../store/open.ts";
import { issueToken, loadTokens, revokeToken, type Token } from "../store/tokens.ts";

interface AddedToken {
  kind: TokenKind;
  rights: Right[];
  /** The secret, which cannot be read again. */
  token: string;
  /** Where other machines reach the gateway. */
  url: string;
  /** The broker's address, with this token as its login. */
  mqttUrl: string;
  /** A token of this name existed, and its secret no longer works. */
  replaced: boolean;
  /** The viewers that were made with the token that it replaces. */
  viewers: string[];
  /** The home folder, if it had no token before. */
  firstIn: string | null;
}

/** `createdAt` is null for a token from AGENTBEACON_TOKENS. */
type ListedToken = Omit<Token, "hash" | "createdAt"> & { history: boolean; createdAt: string | null };

export function withStore<T>(env: Environment, use: (database: Database, settings: Settings) => T): T {
  const settings = readSettings(env);
  const database = openDatabase(settings.home);
  try {
    return use(database, settings);
  } finally {
    database.close();
  }
}

function refuseIfInSettings(name: string, { tokens }: Settings): void {
  if (!tokens.some((token) => token.name === name)) return;
  throw new UserError(`the token ${name} is set in AGENTBEACON_TOKENS. Change it there, and restart the gateway.`);
}

interface TokenWanted extends Omit<Grant, "kind"> {
  viewer: boolean;
  revokeViewers?: boolean;
}

/** Makes a token, or replaces the one of that name. */
export function addToken(env: Environment, name: string, { viewer, revokeViewers, ...rest }: TokenWanted): AddedToken {
  return withStore(env, (database, settings) => {
    refuseIfInSettings(name, settings);
    const stored = loadTokens(database);
    const replaced = stored.find((token) => token.name === name);
    const kind = viewer ? "viewer" : "machine";
    // A machine can replace the viewers that it made, so one that may answer belongs to none.
    const parent = rest.answer ? null : (replaced?.parent ?? null);
    const token = issueToken(database, { ...rest, name, kind, parent, createdAt: Date.now() });
    const viewers = stored.filter((each) => each.parent === name).map((each) => each.name);
    if (revokeViewers) for (const each of viewers) revokeToken(database, each);
    announceTokenChange(settings.home);
    return {
      kind,
      rights: rightsOf({ ...rest, kind }),
      viewers,
      token,
      url: addressForOthers(settings, settings.httpPort),
      mqttUrl: mqttAddress(settings, settings.mqttPort).replace("://", `://${name}:${token}@`),
      replaced: replaced !== undefined,
      firstIn: stored.length + settings.tokens.length === 0 ? settings.home : null,
    };
  });
}

export function listTokens(env: Environment): ListedToken[] {
  const ofSettings = { kind: "machine", parent: null, rights: rightsOf({ kind: "machine" }), createdAt: null } as const;
  return withStore(env, (database, settings) =>
    [
      ...settings.tokens.map(({ name }) => ({ name, ...ofSettings })),
      ...loadTokens(database).map(({ hash: _hash, ...token }) => ({
        ...token,
        createdAt: new Date(token.createdAt).toISOString(),
      })),
    ].map((token) => ({ ...token, history: token.rights.includes("history") })),
  );
}

/** Revokes a token and the viewers that it made, and tells a running gateway. Returns their names. */
export function removeToken(env: Environment, name: string): string[] {
  return withStore(env, (database, settings) => {
    refuseIfInSettings(name, settings);
    const revoked = revokeToken(database, name);
    if (revoked.length === 0) throw new UserError(`there is no token ${name}. \`agentbeacon token list\` shows them.`);
    announceTokenChange(settings.home);
    return revoked;
  });
}
