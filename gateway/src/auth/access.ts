import { timingSafeEqual } from "node:crypto";
import { appendFileSync, type FSWatcher, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Grant, type Right, rightsOf, type TokenKind, UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { Emitter } from "../emitter.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { hashToken, issueToken, loadTokens, revokeToken } from "../store/tokens.ts";

/** Whoever holds a valid token. */
export interface Caller {
  name: string;
  kind: TokenKind;
  rights: readonly Right[];
  hash: Buffer;
}

/**
 * A write to the change file makes a revocation count at once. In case that watch fails, the loaded tokens are trusted
 * for only this long before the database is checked again.
 */
const TRUSTED_MS = 1000;

const changeFile = (home: string): string => join(home, "tokens.changed");

/** Tells a running gateway to close the connections of tokens that another process has revoked. */
export function announceTokenChange(home: string): void {
  writeFileSync(changeFile(home), new Date().toISOString());
}

/** The tokens that are valid now: the stored ones and those in the settings. */
export class Access extends Emitter<{ changed: null }> {
  readonly #database: Database;
  readonly #settings: Pick<Settings, "home" | "tokens">;
  readonly #log: Logger;
  #callers: Caller[] = [];
  #dataVersion: number | undefined;
  #refreshedAt = 0;
  #watcher: FSWatcher | undefined;

  constructor(database: Database, settings: Pick<Settings, "home" | "tokens">, log: Logger) {
    super(log);
    this.#database = database;
    this.#settings = settings;
    this.#log = log;
  }

  start(): void {
    this.#refresh();
    if (this.#callers.length === 0) {
      throw new UserError(
        "there is no token, so nothing could report.\nMake one with `agentbeacon token add NAME`, or set AGENTBEACON_TOKENS.",
      );
    }
    const path = changeFile(this.#settings.home);
    appendFileSync(path, "");
    this.#watcher = watch(path, () => this.#refresh()).on("error", (err) =>
      this.#log.error({ err }, `cannot watch ${path}`),
    );
  }

  stop(): void {
    this.#watcher?.close();
  }

  identify(secret: string | Buffer): Caller | null {
    const hash = hashToken(secret);
    // Every token is compared, so that the time taken reveals nothing about which one matched.
    const find = (): Caller | null => this.#callers.filter((caller) => timingSafeEqual(caller.hash, hash))[0] ?? null;
    const known = performance.now() - this.#refreshedAt < TRUSTED_MS && find();
    if (known) return known;
    this.#refresh();
    return find();
  }

  isValid({ hash }: Caller): boolean {
    return this.#callers.some((caller) => caller.hash.equals(hash));
  }

  /** Makes a viewer token that is revoked whenever its machine's token is, if it has a machine. Returns its secret. */
  mint(machine: string | null, name: string, grant: Pick<Grant, "history" | "answer">): string {
    if (this.#settings.tokens.some((token) => token.name === name)) {
      throw new UserError(`name: a machine token called ${name} already exists. Choose another name.`, "conflict");
    }
    const secret = issueToken(this.#database, {
      name,
      kind: "viewer",
      parent: machine,
      ...grant,
      createdAt: Date.now(),
    });
    this.#load();
    return secret;
  }

  revoke(name: string): void {
    revokeToken(this.#database, name);
    this.#load();
  }

  /** Reloads the tokens if another process has written to the database, which changes SQLite's `data_version`. */
  #refresh(): void {
    const version = this.#database.all<{ data_version: number }>("PRAGMA data_version")[0]?.data_version;
    this.#refreshedAt = performance.now();
    if (version === this.#dataVersion) return;
    this.#load();
    this.#dataVersion = version;
  }

  #load(): void {
    const stored = loadTokens(this.#database);
    const configured = this.#settings.tokens.map(
      ({ name, secret }): Caller => ({
        name,
        kind: "machine",
        rights: rightsOf({ kind: "machine" }),
        hash: hashToken(secret),
      }),
    );
    const names = new Set([...stored, ...configured].map(({ name }) => name));
    this.#callers = [
      ...configured,
      ...stored
        .filter(({ parent }) => parent === null || names.has(parent))
        .map(({ name, kind, rights, hash }) => ({ name, kind, rights, hash: Buffer.from(hash, "hex") })),
    ];
    this.emit("changed", null);
  }
}
