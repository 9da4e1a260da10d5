import { createHash, randomBytes } from "node:crypto";
import { type Grant, type Right, rightsOf, type TokenKind, UserError } from "@agentbeacon/contract";
import type { Database } from "./database.ts";

export interface Token {
  name: string;
  kind: TokenKind;
  /** A fast hash is enough: a token is 192 random bits, not a password. */
  hash: string;
  /** The machine that minted this viewer. */
  parent: string | null;
  rights: Right[];
  createdAt: number;
}

export function hashToken(secret: string | Buffer): Buffer {
  return createHash("sha256").update(secret).digest();
}

export function loadTokens(database: Database): Token[] {
  return database
    .all<Omit<Token, "rights"> & { rights: string }>(
      "SELECT name, kind, hash, parent, rights, created_at AS createdAt FROM tokens ORDER BY name",
    )
    .map((token) => ({ ...token, rights: token.rights.split(" ") as Right[] }));
}

/** Makes a token, or a new secret for one that exists. The secret is returned once and never stored. */
export function issueToken(database: Database, token: Omit<Token, "hash" | "rights"> & Grant): string {
  const secret = `abt_${randomBytes(24).toString("base64url")}`;
  const { name, kind, parent, createdAt } = token;
  database.write(() => {
    const existing = loadTokens(database).find((other) => other.name === name);
    if (existing && (existing.kind !== kind || (parent !== null && existing.parent !== parent))) {
      throw new UserError(
        `name: a ${existing.kind} token called ${name} already exists. Choose another name.`,
        "conflict",
      );
    }
    const hash = hashToken(secret).toString("hex");
    database.run(
      "INSERT OR REPLACE INTO tokens (name, kind, hash, parent, rights, created_at) VALUES (?, ?, ?, ?, ?, ?)",
      name,
      kind,
      hash,
      parent,
      rightsOf(token).join(" "),
      createdAt,
    );
  });
  return secret;
}

/** Revokes a token and the viewers that it minted. Returns their names. */
export function revokeToken(database: Database, name: string): string[] {
  return database.write(() => {
    const revoked = loadTokens(database).filter((token) => token.name === name || token.parent === name);
    database.run("DELETE FROM tokens WHERE name = ? OR parent = ?", name, name);
    return revoked.map((token) => token.name);
  });
}
